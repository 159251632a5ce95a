import type { V1ObjectMeta } from "@kubernetes/client-node";
import { contentHash } from "../../api/content-hash";
import type { OperatorSettings } from "../../api/install/settings";
import { ROLE, ROLE_BINDING, SERVICE_ACCOUNT, type Kind } from "../../api/kinds";
import { ANNOTATIONS } from "../../api/labels";
import { buildSparkAccount } from "../../build/rbac/spark-account";
import type { Runtime } from "../../runtime/cache";
import { Controller } from "../../runtime/controller";
import type { JobScope } from "../../runtime/job-scope";

/** Gives the Spark account to namespaces that match the selector. Those listed by name get theirs from the stack. */
export function accountController(runtime: Runtime, scope: JobScope, settings: OperatorSettings): Controller {
  const applyIfChanged = async (kind: Kind, object: { metadata: V1ObjectMeta }): Promise<void> => {
    const hash = contentHash(object);
    const present = await runtime.client.get(kind, object.metadata);
    if (present?.metadata.annotations?.[ANNOTATIONS.contentHash] === hash) return;
    const metadata = {
      ...object.metadata,
      annotations: { ...object.metadata.annotations, [ANNOTATIONS.contentHash]: hash },
    };
    await runtime.client.apply(kind, { ...object, metadata });
  };
  const controller = new Controller(runtime, {
    name: "job-namespace-controller",
    concurrency: 2,
    reconcile: async (namespace) => {
      if (!scope.includes(namespace) || settings.jobNamespaces.names.includes(namespace)) return {};
      const { serviceAccount, role, binding } = buildSparkAccount(namespace, settings.sparkAccount, settings);
      await applyIfChanged(ROLE, role);
      await applyIfChanged(ROLE_BINDING, binding);
      if (serviceAccount) await applyIfChanged(SERVICE_ACCOUNT, serviceAccount);
      return {};
    },
  });
  scope.onJoin((namespace) => controller.enqueue(namespace));
  return controller;
}
