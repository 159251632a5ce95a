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

/** A Service that selects the drivers and a route to it, from which the operator also learns whom it serves. */
export function buildDeclaredRoute(
  { name, namespace }: { name: string; namespace: string },
  spec: RouteSpec,
  ui: UiSettings,
  install: Prefixed,
): { url: RouteUrl; objects: KubeObject[] } {
  const url = parseUrl(spec.url, "url");
  const selects = selectedLabels(spec, install);
  const metadata = { name: derivedName(name, "ui-route"), namespace };
  // Spark names the port, so the name finds it whatever spark.ui.port says.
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
    refuse("application", undefined, "or selector says where the route leads: set exactly one");
  }
  const labels = application ? { [labelsOf(install).appName]: application } : selector;
  // Executors carry the same labels, and serve no UI.
  return clientMode && !application ? labels : { ...labels, [SPARK_LABELS.role]: "driver" };
}

/** Undefined for a route that selects no driver, or whose annotation was spoilt by hand. */
export function readDeclaredRoute({ name, annotations }: StoredMeta, url: RouteUrl): DeclaredRoute | undefined {
  try {
    return { name, url, selects: labelMap.parse(JSON.parse(annotations![ANNOTATIONS.selects]!)) };
  } catch {
    return undefined;
  }
}
