import { X509Certificate } from "node:crypto";
import { loginOf, type LoginSettings, type PortalConfig } from "../../operator/api/install/portal";
import { refuse } from "../../operator/api/invalid-input";
import {
  checkClearOfPortal,
  fillUrl,
  isListedHost,
  parsePortalUrl,
  parseUrl,
  uiUrlWarnings,
} from "../../operator/core/routes";
import { operatorSettings } from "./operator-settings";
import type { PlatformConfig } from "./platform-schema";

/** Throws InvalidInput if the portal could not work with these settings, or would not be safe. */
export function checkPortal(config: PlatformConfig): void {
  const { portal, ui } = config;
  if (!portal) return;
  if (portal.tls && ui.gateway)
    refuse("portal.tls", undefined, "applies only to an Ingress, and ui.gateway serves TLS itself: remove it");
  if (portal.url !== undefined && uiUrlWarnings(parsePortalUrl(portal.url)).length > 0)
    refuse("portal.url", portal.url, "has the segment history or proxy, which breaks Spark's pages: use another word");
  const login = loginOf(portal);
  if (login) checkLogin(portal.url, login);
  checkTls(portal);
  if (ui.urlFormat === undefined) return;
  const sample = fillUrl(ui.urlFormat, { appName: "NAME", appNamespace: "NAMESPACE", appId: "ID" }, "ui.urlFormat");
  checkClearOfPortal({ ...sample, href: ui.urlFormat }, operatorSettings(config).ui.portal, "ui.urlFormat");
}

/** An entry without hosts stands for the ingress controller's default, which may cover anything. */
function checkTls(portal: PortalConfig): void {
  const { url, tls = [] } = portal;
  if (url === undefined || tls.length === 0 || tls.some(({ hosts }) => !hosts?.length)) return;
  const listed = tls.flatMap(({ hosts }) => hosts!);
  const login = loginOf(portal);
  const missing = [parsePortalUrl(url).host, login && `*.${login.uiDomain}`].find(
    (host) => host && !isListedHost(host, listed),
  );
  if (missing) refuse("portal.tls", undefined, `has no certificate for ${missing}: add it to an entry's hosts`);
}

function checkLogin(url: string | undefined, { uiDomain, certificateAuthority }: LoginSettings): void {
  if (url === undefined) refuse("portal.url", undefined, "is required with a login: set the portal's https:// URL");
  const { href, host } = parsePortalUrl(url);
  // Browsers keep secure cookies, which no other host can overwrite, only for https and for localhost.
  const isLocal = [host, uiDomain].every((each) => `.${each}`.endsWith(".localhost"));
  if (!href.startsWith("https://") && !isLocal)
    refuse("portal.url", url, "would send logins unencrypted: write https:// and a host");
  parseUrl(uiDomain, "portal.login.uiDomain");
  if (host.endsWith(`.${uiDomain}`))
    refuse(
      "portal.login.uiDomain",
      uiDomain,
      `would give the portal's host to a namespace: use ui.${host}, for example`,
    );
  try {
    if (certificateAuthority !== undefined) new X509Certificate(certificateAuthority);
  } catch {
    refuse("portal.login.certificateAuthority", undefined, "is not a certificate: paste the CA's PEM text");
  }
}
