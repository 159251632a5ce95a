import type { V1PolicyRule } from "@kubernetes/client-node";
import * as pulumi from "@pulumi/pulumi";
import type { Prefixed } from "../operator/api/group-prefix";
import type { OperatorSettings } from "../operator/api/install/settings";
import { connect } from "../operator/kube/connect";
import { declareObject } from "./declare-object";
import { operatorRbacPart } from "./manifests/install";
import type { AccountArgs } from "./manifests/metadata";
import { buildGrant, type Grant } from "./manifests/rbac";
import { withGrantableRules } from "./preflight/deployer-rights";
import { DriftGuard, type GuardedArgs } from "./providers/drift-guard";

export interface OperatorRbacArgs extends GuardedArgs {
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

  constructor(
    name: string,
    { settings, account, connection }: OperatorRbacArgs,
    opts?: pulumi.ComponentResourceOptions,
  ) {
    super("spark-operator:index:OperatorRbac", name, {}, opts);
    const { account: created, grants: wanted, confinement } = operatorRbacPart(settings, account);
    const child = { parent: this };
    this.accountUid = created && declareObject(name, created, settings, child).metadata.uid;
    const grantable =
      connection &&
      pulumi.output(connection).apply(async (known) => withGrantableRules(await connect(known), wanted, settings));
    const grants = Object.entries(wanted).map(([id, grant]) => {
      const rules = grantable ? pulumi.unsecret(grantable.apply((all) => all[id]!.rules)) : grant.rules;
      return [`${name}-${id}`, { ...grant, rules }] as const;
    });
    grantRoles(`${name}-rbac`, Object.fromEntries(grants), this, { groupPrefix: settings.groupPrefix, connection });
    if (confinement) {
      const id = `${name}-confinement`;
      const dependsOn = Object.entries(confinement).map(([key, object]) =>
        declareObject(key === "portalRole" ? `${id}-portal` : id, object, settings, child),
      );
      const guarded = { objects: Object.values(confinement), groupPrefix: settings.groupPrefix };
      if (connection) new DriftGuard(id, { ...guarded, connection }, { ...child, dependsOn });
    }
    this.registerOutputs();
  }
}

/**
 * Declares a role and a binding for each grant, under its key as their logical name, and one guard for them all.
 * Returns the bindings.
 */
export function grantRoles(
  guardName: string,
  grants: Record<string, Grant<pulumi.Input<V1PolicyRule[]>>>,
  parent: pulumi.Resource,
  install: Prefixed & GuardedArgs,
): pulumi.Resource[] {
  const bindings = Object.entries(grants).map(([id, grant]) => {
    const [role, binding] = buildGrant(grant);
    const dependsOn = declareObject(id, role, install, { parent });
    return declareObject(id, binding, install, { parent, dependsOn });
  });
  const { connection, groupPrefix } = install;
  const objects = Object.values(grants).flatMap(buildGrant);
  if (connection) new DriftGuard(guardName, { connection, objects, groupPrefix }, { parent, dependsOn: bindings });
  return bindings;
}
