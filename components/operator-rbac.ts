import type { V1PolicyRule } from "@kubernetes/client-node";
import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { jobRules, leaseRules, selectorRules } from "../operator/permissions";
import { OPERATOR_NAME, type OperatorSettings } from "../operator/settings";
import { grantRole, type Place } from "./grant-role";
import { installed, type AccountArgs } from "./manifests/metadata";

export interface OperatorRbacArgs {
  readonly settings: OperatorSettings;
  readonly account: AccountArgs;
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

    const subjects = [{ kind: "ServiceAccount", name: account.name, namespace }];
    const grant = (id: string, rules: V1PolicyRule[], place: Place): void =>
      grantRole(`${name}-${id}`, { ...place, rules, subjects }, this);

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
