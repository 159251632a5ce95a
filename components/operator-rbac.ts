import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import type { Prefixed } from "../operator/api/group-prefix";
import type { OperatorSettings } from "../operator/api/install/settings";
import { argsOf, type AccountArgs } from "./manifests/metadata";
import { buildAccount, buildGrant, operatorGrants, type Grant } from "./manifests/rbac";

export interface OperatorRbacArgs {
  readonly settings: OperatorSettings;
  readonly account: AccountArgs;
}

/**
 * Creates the operator's service account and RBAC. A ClusterRole is needed only if a selector chooses the job
 * namespaces.
 *
 * Advanced: `SparkPlatform` creates this component for you.
 */
export class OperatorRbac extends pulumi.ComponentResource {
  /** The UID of the service account, if this component creates the account. */
  readonly accountUid?: pulumi.Output<string>;

  constructor(name: string, { settings, account }: OperatorRbacArgs, opts?: pulumi.ComponentResourceOptions) {
    super("spark-operator:index:OperatorRbac", name, {}, opts);
    if (account.create) {
      this.accountUid = new k8s.core.v1.ServiceAccount(
        name,
        argsOf(buildAccount(account, settings.namespace), settings),
        {
          parent: this,
        },
      ).metadata.uid;
    }
    for (const [id, grant] of Object.entries(operatorGrants(settings, account.name))) {
      grantRole(`${name}-${id}`, grant, this, settings);
    }
    this.registerOutputs();
  }
}

export function grantRole(id: string, grant: Grant, parent: pulumi.Resource, install: Prefixed): void {
  const { Role, RoleBinding, ClusterRole, ClusterRoleBinding } = k8s.rbac.v1;
  const [role, binding] = buildGrant(grant);
  const dependsOn = new (grant.namespace ? Role : ClusterRole)(id, argsOf(role, install), { parent });
  new (grant.namespace ? RoleBinding : ClusterRoleBinding)(id, argsOf(binding, install), { parent, dependsOn });
}
