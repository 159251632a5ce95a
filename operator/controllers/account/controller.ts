import type { V1ObjectMeta } from "@kubernetes/client-node";
import type { OperatorSettings } from "../../api/install/settings";
import { ROLE, ROLE_BINDING, SERVICE_ACCOUNT, type Kind } from "../../api/kinds";
import { buildSparkAccount } from "../../build/rbac/spark-account";
import { applyIfChanged, withContentHash } from "../../kube/apply";
import type { Runtime } from "../../runtime/cache";
import { Controller } from "../../runtime/controller";
import type { JobScope } from "../../runtime/job-scope";

/** Gives the Spark account to namespaces that match the selector. Those listed by name get theirs from the stack. */
export function accountController(runtime: Runtime, scope: JobScope, settings: OperatorSettings): Controller {
  const { client } = runtime;
  // Teams add pull secrets and cloud identities to the account, and those must stay.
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
