import { InvalidInput, orInvalid, refuse } from "../../api/invalid-input";
import type { KubeObject } from "../../api/kinds";
import { labelsOf, SPARK_LABELS } from "../../api/labels";
import { derivedName } from "../../api/names";
import { type Problem } from "../../api/problem";
import type { UiSettings } from "../../api/routing";
import type { Application } from "../../api/spark-application/kind";
import type { ApplicationSpec } from "../../api/spark-application/spec";
import { childMetadata, sparkApplicationId } from "../submission";
import { buildRoute } from "./build-route";
import { extraPortsOf, uiPortOf, type ExposedPort } from "./driver-services";
import { checkRouteHost, checkRouteRequest, enforcesAnything } from "./route-policy";
import { fillUrl, proxyConf, reservationKey, uiUrlWarnings, type RouteUrl } from "./route-url";

const LABEL_PROPERTY = "spark.kubernetes.driver.label.";

export interface ApplicationRun extends Application {
  readonly submissionId: string;
  readonly uiPort?: number;
}

/** A route to create for an application. */
export interface ApplicationRoute {
  readonly name: string;
  readonly url: RouteUrl;
  readonly port: ExposedPort;
  /** The path of the spec field that defines the route. */
  readonly key: string;
  readonly isUi: boolean;
  readonly redirect?: URL;
}

function urlOf({ metadata, submissionId }: ApplicationRun, format: string, key: string): RouteUrl {
  return fillUrl(
    format,
    { appName: metadata.name, appNamespace: metadata.namespace, appId: sparkApplicationId(submissionId) },
    key,
  );
}

/** Returns the UI's route, from `ui.urlFormat`. Throws InvalidInput if the application's name makes the URL invalid. */
export function uiRouteOf(run: ApplicationRun, ui: UiSettings): ApplicationRoute | undefined {
  const port = uiPortOf(run);
  if (!port || !ui.service || !ui.urlFormat) return undefined;
  const url = urlOf(run, ui.urlFormat, "ui.urlFormat");
  return { name: derivedName(run.metadata.name, "ui-ingress"), url, port, key: "spec.sparkUIOptions", isUi: true };
}

/** Returns the routes for `spec.driverIngressOptions`. Throws InvalidInput. */
export function extraRoutesOf(run: ApplicationRun): ApplicationRoute[] {
  const routes = extraPortsOf(run).map((port, index) => {
    const key = `spec.driverIngressOptions[${index}]`;
    if (!port.ingressURLFormat) refuse(`${key}.ingressURLFormat`, undefined, "is required");
    const url = urlOf(run, port.ingressURLFormat, `${key}.ingressURLFormat`);
    return { name: derivedName(run.metadata.name, `ing-${port.servicePort}`), url, port, key, isUi: false };
  });
  const names = new Set<string>();
  const urls = new Set<string>();
  for (const { name, url, key } of routes) {
    if (names.has(name) || urls.has(reservationKey(url)))
      refuse(key, undefined, "repeats an earlier port or URL: use a different port and URL for each entry");
    names.add(name);
    urls.add(reservationKey(url));
  }
  return routes;
}

/** Builds the Ingress or HTTPRoute. Throws InvalidInput if the application requests something the stack forbids. */
export function buildApplicationRoute(
  run: ApplicationRun,
  { name, url, port, key, isUi, redirect }: ApplicationRoute,
  ui: UiSettings,
): KubeObject {
  const annotations = port.ingressAnnotations;
  checkRouteRequest({ annotations }, ui, `${key}.ingressAnnotations`);
  if (!isUi) checkRouteHost(url, ui, `${key}.ingressURLFormat`);
  const tls = port.ingressTLS?.length ? port.ingressTLS : ui.tls;
  const backend = { service: port.serviceName, port: port.servicePort };
  const metadata = childMetadata({ application: run, submissionId: run.submissionId }, name);
  return buildRoute({ metadata, url, backend, annotations, tls, redirect }, ui, run);
}

/** Returns whether the UI is published with no login. `url` is that of its route, if it has one. */
function isUiOpen({ sparkUIOptions }: ApplicationSpec, ui: UiSettings, url: RouteUrl | undefined): boolean {
  const hasOpenPortal = ui.portal?.url !== undefined && ui.portal.uiDomain === undefined;
  const hasOpenService = ui.service && (sparkUIOptions?.serviceType ?? "ClusterIP") !== "ClusterIP";
  return hasOpenPortal || hasOpenService || (url !== undefined && !enforcesAnything(ui));
}

/** Removes the kill links if the stack says so or, by default, if anyone who reaches the UI could use them. */
export function withUiPolicy(spec: ApplicationSpec, ui: UiSettings, url?: RouteUrl): ApplicationSpec {
  return (ui.killEnabled ?? !isUiOpen(spec, ui, url))
    ? spec
    : { ...spec, sparkConf: { ...spec.sparkConf, "spark.ui.killEnabled": "false" } };
}

/**
 * Adds the proxy properties for the URL's path, except those that the application's `conf` already sets. The returned
 * `uiProxyBase` is that path, or undefined if the application sets `spark.ui.proxyBase` itself.
 */
export function withProxyConf(
  spec: ApplicationSpec,
  conf: Readonly<Record<string, string>>,
  url: RouteUrl | undefined,
): { spec: ApplicationSpec; uiProxyBase?: string } {
  const added = Object.entries(url ? proxyConf(url) : {}).filter(([key]) => !(key in conf));
  return {
    spec: { ...spec, sparkConf: { ...spec.sparkConf, ...Object.fromEntries(added) } },
    uiProxyBase: "spark.ui.proxyBase" in conf ? undefined : (url?.path ?? ""),
  };
}

/** Returns the route problems that can be detected on apply. None of them stops the application from running. */
export function routeWarnings(run: ApplicationRun, ui: UiSettings): Problem[] {
  const extras = extraRoutesOf(run);
  const built = orInvalid(() =>
    [uiRouteOf(run, ui) ?? [], extras].flat().flatMap((route) => {
      buildApplicationRoute(run, route, ui);
      return route.isUi ? uiUrlWarnings(route.url) : [];
    }),
  );
  const warnings: Problem[] =
    built instanceof InvalidInput
      ? built.problems.map((each) => ({ ...each, context: "a route will not be created" }))
      : built.map((message) => ({ message }));
  const ports = [run.spec.sparkUIOptions ?? {}, ...(run.spec.driverIngressOptions ?? [])];
  if (ui.gateway && ports.some(({ ingressTLS }) => ingressTLS?.length))
    warnings.push({ message: "ingressTLS has no effect: the stack's Gateway serves TLS" });
  if (!ui.service && run.spec.sparkUIOptions)
    warnings.push({ path: "spec.sparkUIOptions", message: "has no effect: ui.service is false in the stack" });
  return warnings;
}

/** Returns the labels by which a route declared in the stack can select the application's driver. */
export function selectableLabels(application: Application): Record<string, string> {
  const { metadata, spec } = application;
  const fromConf = Object.entries(spec.sparkConf ?? {})
    .filter(([key]) => key.startsWith(LABEL_PROPERTY))
    .map(([key, value]) => [key.slice(LABEL_PROPERTY.length), value] as const);
  return {
    ...spec.driver.template?.metadata?.labels,
    ...Object.fromEntries(fromConf),
    ...metadata.labels,
    ...spec.driver.labels,
    "spark-app-name": metadata.name,
    [labelsOf(application).appName]: metadata.name,
    [labelsOf(application).launched]: "true",
    [SPARK_LABELS.role]: "driver",
  };
}
