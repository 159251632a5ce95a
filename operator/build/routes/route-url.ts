import { refuse } from "../../api/invalid-input";

const PLACEHOLDER = /\{\{\s*\$(appName|appNamespace|appId)\s*\}\}/g;
const URL_PARTS = /^(?:(https?):\/\/)?([^/:]*)(:\d{1,5})?(\/.*)?$/i;
/** Matches a DNS name but not an IP address, because a route cannot match on an IP address. */
const HOST = /^(?![\d.]+$)[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?(\.[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?)*$/;
/** Matches a path with no syntax that is special in proxy configuration, URLs or HTML. */
const PATH = /^(\/(?!\.\.?(\/|$))[\w.~-]+)*$/;
const MAX_LENGTH = 1024;

export interface RouteUrl {
  /** The URL as shown to users, including any port. It is only a path if there is no host. */
  readonly href: string;
  /** The host, or an empty string to match any host. */
  readonly host: string;
  /** The path, with a leading slash and no trailing slash, or an empty string. */
  readonly path: string;
}

export type UrlValues = Readonly<Record<"appName" | "appNamespace" | "appId", string>>;

/** Parses a route's URL. The scheme defaults to http. `key` names the setting in error messages. */
export function parseUrl(url: string, key: string): RouteUrl {
  const [, scheme = "http", rawHost = "", port = "", rawPath = ""] = partsOf(url, key);
  const host = rawHost.toLowerCase();
  const path = rawPath.replace(/\/$/, "");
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
    refuse(key, url, "is not a URL: write [https://]host[:port][/path], using only the placeholders allowed here")
  );
}

export function fillUrl(format: string, values: UrlValues, key: string): RouteUrl {
  return parseUrl(
    format.replace(PLACEHOLDER, (_, name: keyof UrlValues) => values[name]),
    key,
  );
}

/** Returns the host and path that a route reserves, lower-cased because proxies ignore case in regex paths. */
export function reservationKey({ host, path }: RouteUrl): string {
  return `${host}${path}`.toLowerCase();
}

/** Returns whether a URL equals, or is under, a URL that the format could generate for some application. */
export function isWithinFormat(url: RouteUrl, format: string): boolean {
  const mark = "x0placeholder0x";
  const sample = reservationKey(fillUrl(format, { appName: mark, appNamespace: mark, appId: mark }, "ui.urlFormat"));
  return new RegExp(`^${escapeDots(sample).replaceAll(mark, "[a-z0-9-]{1,63}")}(/|$)`).test(reservationKey(url));
}

/** A dot is the only character in a validated host or path that is special in a regular expression. */
export function escapeDots(text: string): string {
  return text.replaceAll(".", "\\.");
}

/** Returns the properties that keep Spark's links and redirects under the URL's path. */
export function proxyConf({ path }: RouteUrl): Record<string, string> {
  return path ? { "spark.ui.proxyBase": path, "spark.ui.proxyRedirectUri": "/" } : {};
}

/** The Spark UI's scripts treat the URL segment after the first `history` or `proxy` as an application ID. */
export function uiUrlWarnings({ href }: RouteUrl): string[] {
  const part = href.split("/").find((each) => each === "history" || each === "proxy");
  return part
    ? [`"${part}" in ${href} breaks the Spark UI's executor and stage pages: use another word, such as spark-${part}`]
    : [];
}
