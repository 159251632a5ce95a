import * as pulumi from "@pulumi/pulumi";
import { parsePortalUrl } from "../operator/core/routes";
import { bundleOperator } from "./bundle/bundle";
import { declareDeployment } from "./declare-deployment";
import { declareObject, withAwaitRule } from "./declare-object";
import { portalPart } from "./manifests/install";
import type { InstallObject } from "./manifests/metadata";
import { bundleName } from "./manifests/operator-pod";
import * as manifests from "./manifests/portal";
import { grantRoles } from "./operator-rbac";
import { DriftGuard, type GuardedArgs } from "./providers/drift-guard";

export interface SparkPortalArgs extends Omit<manifests.PortalPodArgs, "bundle" | "accountUid">, GuardedArgs {
  /** Overrides `options.image`, as for the operator. */
  readonly image?: pulumi.Input<string>;
}

/**
 * Deploys the portal with its RBAC and its route. It runs the operator's bundle, so it must depend on `SparkOperator`.
 *
 * Advanced: `SparkPlatform` creates this component for you if its option `portal` is set.
 */
export class SparkPortal extends pulumi.ComponentResource {
  /** The URL of the list of jobs, or undefined if the portal has no route. */
  readonly url?: string;

  constructor(name: string, args: SparkPortalArgs, opts?: pulumi.ComponentResourceOptions) {
    super("spark-operator:index:SparkPortal", name, {}, opts);
    const { settings, portal, connection } = args;
    const { account, grants, companions } = portalPart(args);
    const named = Object.entries(grants).map(([id, grant]) => [`${name}-${id}`, grant] as const);
    const bindings = grantRoles(`${name}-rbac`, Object.fromEntries(named), this, { ...settings, connection });
    const dependsOn = this.deploy(name, args, account, bindings);
    const declared = companions.map((object) => declareObject(name, object, settings, { parent: this, dependsOn }));
    if (connection) {
      const guarded = {
        connection,
        objects: [withAwaitRule(manifests.buildPortalService(settings))],
        groupPrefix: settings.groupPrefix,
      };
      new DriftGuard(`${name}-service`, guarded, { parent: this, dependsOn: declared });
    }
    this.url = portal.url && `${parsePortalUrl(portal.url).href}/`;
    this.registerOutputs({ url: this.url });
  }

  private deploy(
    name: string,
    args: SparkPortalArgs,
    account: InstallObject,
    bindings: pulumi.Resource[],
  ): pulumi.Resource {
    const { settings, options, connection, image = options.image } = args;
    const metadata = manifests.portalMetadata(settings);
    const accountUid = declareObject(name, account, settings, { parent: this }).metadata.uid;
    const bundle =
      image === undefined ? { secret: { secretName: bundleName(settings, bundleOperator().hash) } } : undefined;
    const spec = pulumi.output(image).apply(
      (built) =>
        manifests.buildPortalDeployment({
          ...args,
          options: { ...options, image: built },
          bundle,
          accountUid,
        }).spec,
    );
    return declareDeployment(
      { deployment: name, guard: name },
      { metadata, spec, connection, groupPrefix: settings.groupPrefix },
      { parent: this, dependsOn: bindings },
    );
  }
}
