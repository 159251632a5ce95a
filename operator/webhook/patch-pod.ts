import type { V1Pod } from "@kubernetes/client-node";
import { compare } from "fast-json-patch";
import { InvalidInput, orInvalid } from "../api/invalid-input";
import { labelsOf, SPARK_LABELS } from "../api/labels";
import { SPARK_APPLICATION } from "../api/spark-application/kind";
import { parseSpec } from "../api/spark-application/parse";
import { customisePod } from "../build/submission/pods/customise-pod";
import type { KubeClient } from "../kube/client";
import type { AdmissionRequest, Verdict } from "./admission";

/** Gives a labelled pod its role's fields, whether Spark made it or something else did. */
export async function patchPod(
  client: KubeClient,
  { namespace, object: pod }: AdmissionRequest<V1Pod>,
): Promise<Verdict> {
  const { [labelsOf(client).appName]: name, [SPARK_LABELS.role]: role } = pod.metadata?.labels ?? {};
  if (!name || (role !== "driver" && role !== "executor")) return {};
  const stored = await client.get(SPARK_APPLICATION, { namespace, name });
  if (!stored) {
    throw new InvalidInput([
      `the label ${labelsOf(client).appName} names the SparkApplication "${name}", which is not in ${namespace}`,
    ]);
  }
  const spec = orInvalid(() => parseSpec(stored.spec));
  if (spec instanceof InvalidInput)
    throw new InvalidInput([`the SparkApplication "${name}" is not valid: ${spec.message}`]);
  return {
    patch: compare(pod, customisePod(pod, { groupPrefix: client.groupPrefix, metadata: stored.metadata, spec }, role)),
  };
}
