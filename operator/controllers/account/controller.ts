import type { V1ObjectMeta } from "@kubernetes/client-node";
import type { OperatorSettings } from "../../api/install/settings";
import { ROLE, ROLE_BINDING, SERVICE_ACCOUNT, type Kind } from "../../api/kinds";
import { buildSparkAccount } from "../../build/rbac/spark-account";
import { applyIfChanged, withContentHash } from "../../kube/apply";
import type { Runtime } from "../../runtime/cache";
import { Controller } from "../../runtime/controller";
import type { JobScope } from "../../runtime/job-scope";

/**
 * Creates the Spark account in each namespace that matches the selector. The stack creates it in those listed by name.
 */
export function accountController(runtime: Runtime, scope: JobScope, settings: OperatorSettings): Controller {
  const { client } = runtime;
  // The objects are shared, because teams add pull secrets and cloud identities to the account, and those must stay.
  const ensure = async (kind: Kind, object: { metadata: V1ObjectMeta }): Promise<void> => {
    const live = await client.get(kind, object.metadata);
    await applyIfChanged(client, { kind, wanted: withContentHash(object), live, isShared: true });
  };
  const controller = new Controller(runtime, {
    name: "job-namespace-controller",
    concurrency: 2,
    reconcile: async (namespace) => {
      if (!scope.includes(namespace) || settings.jobNamespaces.names.includes(namespace)) return {};
      const { serviceAccount, role, binding } = buildSparkAccount(namespace, settings.sparkAccount, settings);
      await ensure(ROLE, role);
      await ensure(ROLE_BINDING, binding);
      if (serviceAccount) await ensure(SERVICE_ACCOUNT, serviceAccount);
      return {};
    },
  });
  scope.onJoin((namespace) => controller.enqueue(namespace));
  return controller;
}
