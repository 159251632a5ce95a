import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { buildSparkAccount } from "../operator/accounts/spark-account";
import { installed, type AccountArgs } from "./manifests/metadata";

export interface SparkAccountsArgs {
  readonly namespaces: readonly string[];
  readonly account: AccountArgs;
  /** Drivers that outlive the stack still need their rights. */
  readonly keepOnDestroy: boolean;
}

/** In each job namespace, the service account that drivers run as. */
export class SparkAccounts extends pulumi.ComponentResource {
  constructor(name: string, args: SparkAccountsArgs, opts?: pulumi.ComponentResourceOptions) {
    super("spark-operator:index:SparkAccounts", name, {}, opts);
    const child = { parent: this, retainOnDelete: args.keepOnDestroy };
    for (const namespace of args.namespaces) {
      const id = `${name}-${namespace}`;
      const { serviceAccount, role, binding } = buildSparkAccount(namespace, { ...args.account, annotations: {} });
      if (serviceAccount)
        new k8s.core.v1.ServiceAccount(
          id,
          { metadata: installed({ ...serviceAccount.metadata, annotations: args.account.annotations }) },
          child,
        );
      const granted = new k8s.rbac.v1.Role(id, { ...role, metadata: installed(role.metadata) }, child);
      new k8s.rbac.v1.RoleBinding(
        id,
        { ...binding, metadata: installed(binding.metadata) },
        { ...child, dependsOn: granted },
      );
    }
    this.registerOutputs();
  }
}
