import * as pulumi from "@pulumi/pulumi";
import { parseInput } from "../operator/api/invalid-input";
import { buildDeclaredRoute, proxyConf, routeSpecSchema, uiUrlWarnings, type RouteSpec } from "../operator/core/routes";
import { byId } from "../operator/kube/object-set";
import { onPlatform, placeOf, type DeepInput } from "./entry";
import { identityOf, orProblems, type ObjectSetArgs } from "./object-set-inputs";
import { DynamicResource } from "./providers/dynamic-resource";

const TYPE = "SparkUiIngress";

export interface SparkUiIngressArgs extends ObjectSetArgs {
  readonly spec: DeepInput<RouteSpec>;
}

/** A stable URL for the UI of one application, or of any driver with certain labels. */
export class SparkUiIngress extends DynamicResource {
  /** The route's URL, which is known at preview. */
  readonly url: pulumi.Output<string>;
  /** The Spark properties that a driver needs to work behind the URL, if the operator does not submit that driver. */
  readonly sparkConf: pulumi.Output<Record<string, string>>;

  constructor(name: string, args: SparkUiIngressArgs, opts?: pulumi.CustomResourceOptions) {
    const built = pulumi
      .output({ ...placeOf(name, args), spec: args.spec as pulumi.Input<object> })
      .apply(({ spec, ...metadata }) =>
        orProblems(() => {
          const { url, objects } = buildDeclaredRoute(
            metadata,
            parseInput(routeSpecSchema, spec),
            args.platform.settings.ui,
            args.platform.settings,
          );
          for (const warning of uiUrlWarnings(url)) void pulumi.log.warn(`route ${metadata.name}: ${warning}`);
          return { url: url.href, sparkConf: proxyConf(url), objects: byId(objects) };
        }),
      );
    const inputs = { ...identityOf(TYPE, name, args), objects: built.objects, problems: built.problems };
    super(TYPE, name, inputs, onPlatform(args, opts));
    this.url = built.apply(({ url }) => url!);
    this.sparkConf = built.apply(({ sparkConf }) => sparkConf!);
  }
}
