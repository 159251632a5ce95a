import * as pulumi from "@pulumi/pulumi";
import { declareObject } from "./declare-object";
import { sparkAccountPart } from "./manifests/install";
import { NO_PREFIX, type AccountArgs } from "./manifests/metadata";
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
    const { groupPrefix, keepOnDestroy, connection } = args;
    const child = { parent: this, retainOnDelete: keepOnDestroy };
    const declared = args.namespaces.map((namespace) => {
      const id = `${name}-${namespace}`;
      const { account, role, binding } = sparkAccountPart(namespace, args.account, { groupPrefix });
      // Users' manifests name the service account, so it gets no group prefix. Several installs may therefore share it,
      // and a prefixed install never deletes it.
      const shared = { ...child, retainOnDelete: keepOnDestroy || groupPrefix !== undefined };
      if (account) declareObject(id, account, NO_PREFIX, shared);
      const dependsOn = declareObject(id, role, { groupPrefix }, child);
      return {
        resource: declareObject(id, binding, { groupPrefix }, { ...child, dependsOn }),
        objects: [role, binding],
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
