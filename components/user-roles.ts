import * as pulumi from "@pulumi/pulumi";
import type { OperatorSettings } from "../operator/api/install/settings";
import type { PlatformConfig } from "./config/platform-schema";
import { declareObject } from "./declare-object";
import { buildAggregatedRoles, userGrants } from "./manifests/user-roles";
import { grantRoles } from "./operator-rbac";
import { DriftGuard, type GuardedArgs } from "./providers/drift-guard";

interface UserRolesArgs extends Required<GuardedArgs> {
  readonly config: PlatformConfig;
  readonly settings: OperatorSettings;
}

/** Creates the roles of the people who watch and run applications. */
export class UserRoles extends pulumi.ComponentResource {
  constructor(name: string, { config, settings, connection }: UserRolesArgs, opts?: pulumi.ComponentResourceOptions) {
    super("spark-operator:index:UserRoles", name, {}, opts);
    const install = { groupPrefix: settings.groupPrefix, connection };
    const objects = buildAggregatedRoles(config, settings);
    const dependsOn = objects.map((role) =>
      declareObject(`${name}-${role.metadata.name}`, role, settings, { parent: this }),
    );
    if (objects.length > 0) new DriftGuard(`${name}-aggregated`, { ...install, objects }, { parent: this, dependsOn });
    const grants = Object.entries(userGrants(config, settings)).map(([id, grant]) => [`${name}-${id}`, grant] as const);
    if (grants.length > 0) grantRoles(`${name}-users`, Object.fromEntries(grants), this, install);
    this.registerOutputs();
  }
}
