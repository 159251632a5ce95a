import type { HistoryServer } from "../../api/history-server/kind";
import { refuse } from "../../api/invalid-input";
import { parseUrl, type Route, type RouteUrl } from "../routes";
import type { Group } from "./groups";

export const INGRESS_KEY = "spec.clusterConfig.ingress";

/** Returns the server's route options, or undefined if the server has no route. */
export function routeRequestOf({
  spec,
}: HistoryServer): Pick<Route, "annotations" | "tls" | "className" | "gateway"> | undefined {
  const ingress = spec.clusterConfig?.ingress;
  if (!ingress || ingress.enabled === false) return undefined;
  const { annotations, tls, className, gateway } = ingress;
  if (gateway && (className || tls))
    refuse(
      `${INGRESS_KEY}.gateway`,
      undefined,
      "cannot be combined with className or tls, which apply only to an Ingress",
    );
  return { annotations, tls: tls && [tls], className, gateway };
}

/**
 * Returns a group's URL. One URL cannot serve two groups, so each group after the first adds its name to the end of the
 * path or, if there is no path, to the start of the host.
 */
export function urlOfGroup(server: HistoryServer, groups: readonly Group[], group: Group): RouteUrl | undefined {
  if (!routeRequestOf(server)) return undefined;
  const { host = "spark-history-server.example.com", path = "", tls } = server.spec.clusterConfig!.ingress!;
  const scheme = tls && !host.includes("://") ? "https://" : "";
  const first = parseUrl(`${scheme}${host.replace(/\/$/, "")}${path.replace(/^(?=[^/])/, "/")}`, `${INGRESS_KEY}.host`);
  if (group === groups[0]) return first;
  return parseUrl(
    first.path ? `${first.href}-${group.name}` : first.href.replace("://", `://${group.name}-`),
    `${INGRESS_KEY}.host`,
  );
}
