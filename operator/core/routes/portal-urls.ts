import { refuse } from "../../api/invalid-input";
import type { PortalAddress } from "../../api/routing";
import { isWithin, parseUrl, type RouteUrl } from "./route-url";

export const parsePortalUrl = (url: string): RouteUrl => parseUrl(url, "portal.url");

/**
 * Returns the path of a job's Spark UI, below the portal's own. The namespace and the name share a segment, because
 * Spark's scripts misread a segment that is exactly `history` or `proxy`. A namespace cannot contain a dot.
 */
export function uiPathOf({ namespace, name }: { namespace: string; name: string }): string {
  return `/ui/${namespace}.${name}`;
}

/** Returns the one link to a job's Spark UI, or undefined if there is no portal with a URL. */
export function portalUiUrl(
  portal: PortalAddress | undefined,
  job: { namespace: string; name: string },
): string | undefined {
  return portal?.url && `${parsePortalUrl(portal.url).href}${uiPathOf(job)}/`;
}

/**
 * Throws InvalidInput if a route to a tenant's pod would take the portal's URL. With a login, the route may not share a
 * host with the portal either, since it would then be sent the session cookies of that host, whatever its port.
 */
export function checkClearOfPortal(
  url: RouteUrl,
  { url: portalUrl, uiDomain }: PortalAddress = {},
  key = "the URL",
): void {
  if (!portalUrl) return;
  const portal = parsePortalUrl(portalUrl);
  if (isWithin(url, portal)) refuse(key, url.href, `belongs to the portal: choose a URL outside ${portal.href}`);
  if (!uiDomain) return;
  if (!url.host) refuse(key, url.href, "has no host, and so matches the portal's hosts: give it a host of its own");
  if (url.host === portal.host || `.${url.host}`.endsWith(`.${uiDomain}`))
    refuse(key, url.href, `is on a host of the portal: use one other than ${portal.host} and outside ${uiDomain}`);
}
