import { z } from "zod";
import { dnsLabel, flag, labelMap, objectName, port, text, textMap } from "../../api/fields";
import type { Prefixed } from "../../api/group-prefix";
import { refuse } from "../../api/invalid-input";
import { objectOf, SERVICE, type KubeObject, type StoredMeta } from "../../api/kinds";
import { ANNOTATIONS, labelsOf, SPARK_LABELS } from "../../api/labels";
import { derivedName } from "../../api/names";
import { ingressTlsSchema, type UiSettings } from "../../api/routing";
import { buildRoute } from "./build-route";
import { DEFAULT_UI_PORT, UI_PORT_NAME } from "./driver-services";
import { parseUrl, type RouteUrl } from "./route-url";

export const routeSpecSchema = z.strictObject({
  url: text.describe("The URL, with no placeholder."),
  application: dnsLabel.optional().describe("Name of the SparkApplication to route to."),
  selector: labelMap.optional().describe("Or labels of the drivers to route to."),
  clientMode: flag.optional().describe("The selected pod is a notebook or the like, not a driver that Spark made."),
  port: port.optional().describe("The pod's UI port. Default: the driver's own, or 4040 in client mode."),
  annotations: textMap.optional().describe("In place of ui.annotations."),
  tls: z.array(ingressTlsSchema).optional().describe("In place of ui.tls."),
  ingressClassName: objectName.optional().describe("In place of the stack's class or Gateway."),
});

export type RouteSpec = z.output<typeof routeSpecSchema>;

export interface DeclaredRoute {
  readonly name: string;
  readonly url: RouteUrl;
  readonly selects: Record<string, string>;
}

/**
 * Builds a Service that selects the drivers, and a route to that Service. An annotation on the route holds the
 * selector, so the operator can tell which applications the route serves.
 */
export function buildDeclaredRoute(
  { name, namespace }: { name: string; namespace: string },
  spec: RouteSpec,
  ui: UiSettings,
  install: Prefixed,
): { url: RouteUrl; objects: KubeObject[] } {
  const url = parseUrl(spec.url, "url");
  const selects = selectedLabels(spec, install);
  const metadata = { name: derivedName(name, "ui-route"), namespace };
  // Spark names its UI port, so targeting the name works for any value of spark.ui.port.
  const targetPort = spec.port ?? (spec.clientMode ? DEFAULT_UI_PORT : "spark-ui");
  const ports = [{ name: UI_PORT_NAME, port: DEFAULT_UI_PORT, targetPort }];
  const route = {
    metadata: { ...metadata, annotations: { [ANNOTATIONS.selects]: JSON.stringify(selects) } },
    url,
    backend: { service: metadata.name, port: DEFAULT_UI_PORT },
    annotations: spec.annotations,
    tls: spec.tls ?? ui.tls,
    className: spec.ingressClassName,
  };
  return {
    url,
    objects: [objectOf(SERVICE, metadata, { spec: { selector: selects, ports } }), buildRoute(route, ui, install)],
  };
}

function selectedLabels(
  { application, selector = {}, clientMode }: RouteSpec,
  install: Prefixed,
): Record<string, string> {
  if ((application !== undefined) === Object.keys(selector).length > 0) {
    refuse("application", undefined, "or selector must choose the route's target: set exactly one");
  }
  const labels = application ? { [labelsOf(install).appName]: application } : selector;
  // Select only drivers, because executors have the same labels but serve no UI.
  return clientMode && !application ? labels : { ...labels, [SPARK_LABELS.role]: "driver" };
}

/** Returns undefined if the route's selector annotation is missing or was corrupted by a manual edit. */
export function readDeclaredRoute({ name, annotations }: StoredMeta, url: RouteUrl): DeclaredRoute | undefined {
  try {
    return { name, url, selects: labelMap.parse(JSON.parse(annotations![ANNOTATIONS.selects]!)) };
  } catch {
    return undefined;
  }
}
