import type { V1PolicyRule } from "@kubernetes/client-node";
import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { jobRules, leaseRules, selectorRules } from "../operator/permissions";
import { OPERATOR_NAME, type AccountSettings, type OperatorSettings } from "../operator/settings";
import { installed } from "./manifests/metadata";

export interface OperatorRbacArgs {
  readonly settings: OperatorSettings;
  readonly account: AccountSettings;
}

/** The operator's service account and rights: Roles alone, unless job namespaces are chosen by a selector. */
export class OperatorRbac extends pulumi.ComponentResource {
  constructor(name: string, { settings, account }: OperatorRbacArgs, opts?: pulumi.ComponentResourceOptions) {
    super("spark-operator:index:OperatorRbac", name, {}, opts);
    const { namespace, jobNamespaces } = settings;
    const child = { parent: this };
    if (account.create) {
      const metadata = installed({ name: account.name, namespace, annotations: account.annotations });
      new k8s.core.v1.ServiceAccount(name, { metadata }, child);
    }

    const grant = (id: string, rules: V1PolicyRule[], object: { name: string; namespace?: string }): void => {
      const metadata = installed(object);
      const { Role, RoleBinding, ClusterRole, ClusterRoleBinding } = k8s.rbac.v1;
      const role = new (object.namespace ? Role : ClusterRole)(`${name}-${id}`, { metadata, rules }, child);
      const binding = {
        metadata,
        roleRef: {
          apiGroup: "rbac.authorization.k8s.io",
          kind: object.namespace ? "Role" : "ClusterRole",
          name: object.name,
        },
        subjects: [{ kind: "ServiceAccount", name: account.name, namespace }],
      };
      new (object.namespace ? RoleBinding : ClusterRoleBinding)(`${name}-${id}`, binding, {
        ...child,
        dependsOn: role,
      });
    };

    grant("lease", leaseRules(), { name: `${OPERATOR_NAME}-lease`, namespace });
    if (jobNamespaces.selector) {
      grant("cluster", [...jobRules(settings), ...selectorRules(settings)], { name: OPERATOR_NAME });
    } else {
      for (const each of jobNamespaces.names)
        grant(`jobs-${each}`, jobRules(settings), { name: OPERATOR_NAME, namespace: each });
    }
    this.registerOutputs();
  }
}
