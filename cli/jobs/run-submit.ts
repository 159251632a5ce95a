// Creates the objects of a planned run.
import { configMapContent, type Code } from "../../components/code/read-code";
import { prefixedKind } from "../../operator/api/group-prefix";
import { CONFIG_MAP, controlledBy, groupOf } from "../../operator/api/kinds";
import { ANNOTATIONS } from "../../operator/api/labels";
import { SPARK_APPLICATION, type StoredApplication } from "../../operator/api/spark-application/kind";
import { hasCode, messageOf } from "../../operator/kube/api-error";
import type { KubeClient } from "../../operator/kube/client";
import type { RunPlan } from "./run-plan";
import type { UserCluster } from "./user-cluster";

/** Longer than a request can take. If this process is killed before it sends the code, the operator then deletes the job. */
const AWAITS_CODE = { [ANNOTATIONS.codeDeadlineSeconds]: "60" };

/** The application is created first, so that it owns the code from the start, and nothing can be left behind. */
export async function submit(
  { client, namespace }: UserCluster,
  { name, labels, annotations, spec, code }: RunPlan,
): Promise<StoredApplication> {
  const metadata = { name, namespace, labels, annotations: { ...annotations, ...(code && AWAITS_CODE) } };
  const manifest = { metadata, spec };
  const application = await client.create(SPARK_APPLICATION, manifest).catch((error: unknown) => {
    throw new Error(messageOf(error) + remedyFor(error, client), { cause: error });
  });
  if (!code) return application;
  await sendCode(client, application, code).catch(async (error: unknown) => {
    await client.delete(SPARK_APPLICATION, application.metadata);
    throw error;
  });
  return application;
}

function remedyFor(error: unknown, client: KubeClient): string {
  if (messageOf(error).includes("spec.image is required")) return ". Give --image";
  if (hasCode(error, 409) && error.message.includes("already exists"))
    return ". An ended job keeps its name until it is deleted: give another --name, or delete that job";
  if (hasCode(error, 403) && error.message.includes("cannot create resource"))
    return ". Check --namespace and --group-prefix, or ask the platform team to make you an editor, in the stack's teams or userRoles";
  if (!hasCode(error, 404) || error.message.startsWith("namespaces")) return "";
  return `: the cluster has no ${groupOf(prefixedKind(SPARK_APPLICATION, client))}. Check --context and --group-prefix`;
}

async function sendCode(client: KubeClient, { metadata, spec }: StoredApplication, code: Code): Promise<void> {
  if (!spec.codeConfigMap) throw new Error("the cluster's Spark operator is too old to take code: upgrade it");
  const ownerReferences = [controlledBy(SPARK_APPLICATION, { groupPrefix: client.groupPrefix, metadata })];
  const own = { name: spec.codeConfigMap, namespace: metadata.namespace, ownerReferences };
  await client.create(CONFIG_MAP, { metadata: own, ...configMapContent(code) });
}
