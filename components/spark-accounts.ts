import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { objectOf, ROLE, ROLE_BINDING } from "../operator/api/kinds";
import { buildSparkAccount } from "../operator/core/rbac/spark-account";
import { argsOf, installMetadata, NO_PREFIX, type AccountArgs } from "./manifests/metadata";
import { buildAccount } from "./manifests/rbac";
import { DriftGuard, type GuardedArgs } from "./providers/drift-guard";

export interface SparkAccountsArgs extends GuardedArgs {
  readonly namespaces: readonly string[];
  readonly account: AccountArgs;
  /** Whether destroy keeps the accounts and their RBAC, which drivers that outlive the stack still need. */
  readonly keepOnDestroy: boolean;
  readonly groupPrefix?: string;
}

/**
 * Creates the drivers' service account, Role and RoleBinding in each job namespace.
 *
 * Advanced: `SparkPlatform` creates this component for you.
 */
export class SparkAccounts extends pulumi.ComponentResource {
  constructor(name: string, args: SparkAccountsArgs, opts?: pulumi.ComponentResourceOptions) {
    super("spark-operator:index:SparkAccounts", name, {}, opts);
    const { account, groupPrefix, keepOnDestroy, connection } = args;
    const child = { parent: this, retainOnDelete: keepOnDestroy };
    const declared = args.namespaces.map((namespace) => {
      const id = `${name}-${namespace}`;
      const { role, binding } = buildSparkAccount(namespace, { ...account, annotations: {} }, { groupPrefix });
      // Users' manifests name the service account, so it gets no group prefix. Several installs may therefore share it,
      // and a prefixed install never deletes it.
      const shared = { ...child, retainOnDelete: keepOnDestroy || groupPrefix !== undefined };
      if (account.create)
        new k8s.core.v1.ServiceAccount(id, argsOf(buildAccount(account, namespace), NO_PREFIX), shared);
      const metadata = installMetadata(role.metadata, { groupPrefix });
      const dependsOn = new k8s.rbac.v1.Role(id, { ...role, metadata }, child);
      return {
        resource: new k8s.rbac.v1.RoleBinding(id, { ...binding, metadata }, { ...child, dependsOn }),
        objects: [objectOf(ROLE, role.metadata, role), objectOf(ROLE_BINDING, binding.metadata, binding)],
      };
    });
    if (connection && declared.length > 0) {
      const guarded = { connection, objects: declared.flatMap(({ objects }) => objects), groupPrefix };
      new DriftGuard(`${name}-accounts`, guarded, {
        parent: this,
        dependsOn: declared.map(({ resource }) => resource),
      });
    }
    this.registerOutputs();
  }
}
