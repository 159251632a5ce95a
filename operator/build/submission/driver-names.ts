// Names have the form that spark-submit gives them, with a digest of the submission ID where it puts a random part.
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
  const usual = `${name}-driver`;
  return usual.length <= MAX_POD_NAME_LENGTH ? usual : `spark-${digest(name)}-driver`;
}

export function driverServiceName(applicationName: string, submissionId: string): string {
  const usual = `${resourcePrefix(applicationName, submissionId)}-driver-svc`;
  return usual.length <= MAX_SERVICE_NAME_LENGTH ? usual : `spark-${digest(submissionId)}-driver-svc`;
}

export function sparkApplicationId(submissionId: string): string {
  return `spark-${submissionId.replaceAll("-", "")}`;
}

export function driverConfigMapName(submissionId: string): string {
  return `spark-drv-${digest(submissionId)}-conf-map`;
}

/** What the names of the driver's Service and claims start with. A Service's name must start with a letter. */
export function resourcePrefix(applicationName: string, submissionId: string): string {
  return `${applicationName}-${digest(submissionId)}`.replace(/[^a-z0-9]+/g, "-").replace(/^\d/, "x");
}
