// Names follow spark-submit's format, with a digest of the submission ID in place of the random part.
import { createHash } from "node:crypto";
import type { Application } from "../../api/spark-application/kind";

const MAX_SERVICE_NAME_LENGTH = 63;
const MAX_POD_NAME_LENGTH = 253;

function digest(text: string): string {
  return createHash("sha256").update(text).digest("hex").slice(0, 16);
}

export function driverPodName({ metadata: { name }, spec }: Application): string {
  const chosen = spec.driver.podName || spec.sparkConf?.["spark.kubernetes.driver.pod.name"];
  if (chosen) return chosen;
  const preferred = `${name}-driver`;
  return preferred.length <= MAX_POD_NAME_LENGTH ? preferred : `spark-${digest(name)}-driver`;
}

export function driverServiceName(applicationName: string, submissionId: string): string {
  const preferred = `${resourcePrefix(applicationName, submissionId)}-driver-svc`;
  return preferred.length <= MAX_SERVICE_NAME_LENGTH ? preferred : `spark-${digest(submissionId)}-driver-svc`;
}

export function sparkApplicationId(submissionId: string): string {
  return `spark-${submissionId.replaceAll("-", "")}`;
}

export function driverConfigMapName(submissionId: string): string {
  return `spark-drv-${digest(submissionId)}-conf-map`;
}

/** Returns the name prefix of the driver's Service and claims. A Service's name must start with a letter. */
export function resourcePrefix(applicationName: string, submissionId: string): string {
  return `${applicationName}-${digest(submissionId)}`.replace(/[^a-z0-9]+/g, "-").replace(/^\d/, "x");
}
