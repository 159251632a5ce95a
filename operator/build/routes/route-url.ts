import { refuse } from "../../api/invalid-input";

const PLACEHOLDER = /\{\{\s*\$(appName|appNamespace|appId)\s*\}\}/g;
const URL_PARTS = /^(?:(https?):\/\/)?([^/:]*)(:\d{1,5})?(\/.*)?$/i;
/** A route cannot match on an IP address. */
const HOST = /^(?![\d.]+$)[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?(\.[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?)*$/;
/** Nothing that means something to a proxy's configuration, a URL or a page. */
const PATH = /^(\/(?!\.\.?(\/|$))[\w.~-]+)*$/;
const MAX_LENGTH = 1024;

export interface RouteUrl {
  /** As it is advertised, port included. Only a path, where there is no host. */
  readonly href: string;
  /** Empty for any host. */
  readonly host: string;
  /** Empty, or with a slash at its start and none at its end. */
  readonly path: string;
}

export type UrlValues = Readonly<Record<"appName" | "appNamespace" | "appId", string>>;

/** No scheme means http. `key` says where the user wrote it, for the error. */
export function parseUrl(url: string, key: string): RouteUrl {
  const [, scheme = "http", typedHost = "", port = "", typedPath = ""] = partsOf(url, key);
  const host = typedHost.toLowerCase();
  const path = typedPath.replace(/\/$/, "");
  if (!PATH.test(path))
    refuse(key, url, "has a path that a proxy would misread: use letters, digits, - . _ ~ and single slashes");
  if (!host && path) return { href: path, host, path };
  if (!HOST.test(host)) refuse(key, url, "has no valid host: use a DNS name with parts of at most 63 characters");
  return { href: `${scheme.toLowerCase()}://${host}${port}${path}`, host, path };
}

function partsOf(url: string, key: string): RegExpExecArray {
  const parts = url.length <= MAX_LENGTH && !url.includes("{") && URL_PARTS.exec(url.trim());
  return (
    parts ||
    refuse(key, url, "is not a URL: write [https://]host[:port][/path], with no placeholder but those allowed here")
  );
}

export function fillUrl(format: string, values: UrlValues, key: string): RouteUrl {
  return parseUrl(
    format.replace(PLACEHOLDER, (_, name: keyof UrlValues) => values[name]),
    key,
  );
}

/** What a route takes from a proxy. Proxies match regular expressions without regard to case. */
export function reservationKey({ host, path }: RouteUrl): string {
  return `${host}${path}`.toLowerCase();
}

/** Whether a URL is one that the format gives to some job, or lies beneath one. */
export function isWithinFormat(url: RouteUrl, format: string): boolean {
  const mark = "x0placeholder0x";
  const sample = reservationKey(fillUrl(format, { appName: mark, appNamespace: mark, appId: mark }, "ui.urlFormat"));
  return new RegExp(`^${escapeDots(sample).replaceAll(mark, "[a-z0-9-]{1,63}")}(/|$)`).test(reservationKey(url));
}

/** A dot is the only character of a checked host or path that is special in a regular expression. */
export function escapeDots(text: string): string {
  return text.replaceAll(".", "\\.");
}

/** The properties with which Spark's links and redirects stay under the URL's path. */
export function proxyConf({ path }: RouteUrl): Record<string, string> {
  return path ? { "spark.ui.proxyBase": path, "spark.ui.proxyRedirectUri": "/" } : {};
}

/** Spark's scripts take whatever follows the first `history` or `proxy` in a page's URL for an application's ID. */
export function uiUrlWarnings({ href }: RouteUrl): string[] {
  const part = href.split("/").find((each) => each === "history" || each === "proxy");
  return part
    ? [`"${part}" in ${href} breaks the Spark UI's executor and stage pages: use another word, such as spark-${part}`]
    : [];
}
