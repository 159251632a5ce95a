import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { DEPLOYMENT, objectOf } from "../operator/api/kinds";
import { parsePortalUrl } from "../operator/core/routes/portal-urls";
import { bundleOperator } from "./bundle/bundle";
import { argsOf, installMetadata } from "./manifests/metadata";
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
    const grants = Object.entries(manifests.portalGrants(settings)).map(
      ([id, grant]) => [`${name}-${id}`, grant] as const,
    );
    const bindings = grantRoles(`${name}-rbac`, Object.fromEntries(grants), this, { ...settings, connection });
    const child = { parent: this, dependsOn: this.deploy(name, args, bindings) };
    const service = manifests.buildPortalService(settings);
    // Neither a Service's endpoints nor an Ingress's address is waited for, because some clusters never report them.
    const unawaited = { "pulumi.com/skipAwait": "true" };
    new k8s.core.v1.Service(
      name,
      argsOf({ ...service, metadata: { ...service.metadata, annotations: unawaited } }, settings),
      child,
    );
    const budget = manifests.buildPortalBudget(args);
    if (budget) new k8s.policy.v1.PodDisruptionBudget(name, argsOf(budget, settings), child);
    const route = manifests.buildPortalRoute(args);
    if (route) {
      const annotations = { ...route.metadata.annotations, ...unawaited };
      const metadata = installMetadata({ ...route.metadata, annotations }, settings);
      new k8s.apiextensions.CustomResource(name, { ...route, metadata }, child);
    }
    this.url = portal.url && `${parsePortalUrl(portal.url).href}/`;
    this.registerOutputs({ url: this.url });
  }

  private deploy(name: string, args: SparkPortalArgs, bindings: pulumi.Resource[]): pulumi.Resource {
    const { settings, options, connection, image = options.image } = args;
    const metadata = manifests.portalMetadata(settings);
    const account = new k8s.core.v1.ServiceAccount(
      name,
      { metadata: installMetadata(metadata, settings) },
      { parent: this },
    );
    const bundle =
      image === undefined ? { secret: { secretName: bundleName(settings, bundleOperator().hash) } } : undefined;
    const spec = pulumi.output(image).apply(
      (built) =>
        manifests.buildPortalDeployment({
          ...args,
          options: { ...options, image: built },
          bundle,
          accountUid: account.metadata.uid,
        }).spec,
    );
    const object = objectOf(DEPLOYMENT, metadata, { spec });
    const guarded = connection && { connection, objects: [object], groupPrefix: settings.groupPrefix };
    // The guard comes first. If an edit broke the pods, the Kubernetes provider would wait for them in vain.
    const guards = guarded ? [new DriftGuard(name, guarded, { parent: this, dependsOn: bindings })] : [];
    return new k8s.apps.v1.Deployment(name, argsOf(object, settings), {
      parent: this,
      dependsOn: [...bindings, ...guards],
    });
  }
}
