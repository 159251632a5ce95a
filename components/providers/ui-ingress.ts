import * as pulumi from "@pulumi/pulumi";
import { parseInput } from "../../operator/api/invalid-input";
import { HTTP_ROUTE, INGRESS, SERVICE } from "../../operator/api/kinds";
import type { UiSettings } from "../../operator/api/routing";
import { buildDeclaredRoute, routeSpecSchema, type RouteSpec } from "../../operator/routes/declared-route";
import { proxyConf, uiUrlWarnings } from "../../operator/routes/route-url";
import { PROVIDER_MODULE } from "./dynamic-resource";
import { byId, identityOf, orProblems, type ObjectSetArgs } from "./object-set-inputs";
import { objectSetProvider } from "./object-set-provider";

const TYPE = "SparkUiIngress";
const provider = objectSetProvider([SERVICE, INGRESS, HTTP_ROUTE]);

export interface SparkUiIngressArgs extends ObjectSetArgs {
  readonly spec: pulumi.Input<RouteSpec>;
  /** The stack's class or Gateway, TLS and annotations. */
  readonly ui: UiSettings;
}

/** A stable URL for the UI of one application, or of any driver with certain labels. */
export class SparkUiIngress extends pulumi.dynamic.Resource {
  /** Known at preview. */
  readonly url: pulumi.Output<string>;
  /** What a driver that the operator does not submit must set in order to work behind the URL. */
  readonly sparkConf: pulumi.Output<Record<string, string>>;

  constructor(name: string, args: SparkUiIngressArgs, opts?: pulumi.CustomResourceOptions) {
    const built = pulumi
      .output({ name: args.name, namespace: args.namespace, spec: args.spec })
      .apply(({ spec, ...metadata }) =>
        orProblems(() => {
          const { url, objects } = buildDeclaredRoute(metadata, parseInput(routeSpecSchema, spec), args.ui);
          for (const warning of uiUrlWarnings(url)) void pulumi.log.warn(`route ${metadata.name}: ${warning}`);
          return { url: url.href, sparkConf: proxyConf(url), objects: byId(objects) };
        }),
      );
    const inputs = { ...identityOf(TYPE, args), objects: built.objects, problems: built.problems };
    super(provider, name, inputs, opts, PROVIDER_MODULE, TYPE);
    this.url = built.apply(({ url }) => url!);
    this.sparkConf = built.apply(({ sparkConf }) => sparkConf!);
  }
}
