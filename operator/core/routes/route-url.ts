import { refuse } from "../../api/invalid-input";

const PLACEHOLDER = /\{\{\s*\$(appName|appNamespace|appId)\s*\}\}/g;
const URL_PARTS = /^(?:(https?):\/\/)?([^/:]*)(:\d{1,5})?(\/.*)?$/i;
/** Matches a DNS name but not an IP address, because a route cannot match on an IP address. */
const HOST = /^(?![\d.]+$)[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?(\.[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?)*$/;
/** Matches a path with no syntax that is special in proxy configuration, URLs or HTML. */
const PATH = /^(\/(?!\.\.?(\/|$))[\w.~-]+)*$/;
const MAX_LENGTH = 1024;
/** These stand for a format's placeholders while the format is parsed as a URL. */
const ANY_NAME = "x0placeholder0x";
const NAMESPACE_MARK = "x0namespace0x";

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
  if (format.replace(PLACEHOLDER, "").includes("{"))
    refuse(key, format, "has an unknown placeholder: use {{$appName}}, {{$appNamespace}} or {{$appId}}");
  return parseUrl(
    format.replace(PLACEHOLDER, (_, name: keyof UrlValues) => values[name]),
    key,
  );
}

/** Returns the host and path that a route reserves, lower-cased because proxies ignore case in regex paths. */
export function reservationKey({ host, path }: RouteUrl): string {
  return `${host}${path}`.toLowerCase();
}

/** Returns whether the route for `outer` matches every request for `inner`. A URL without a host matches every host. */
export function covers(outer: RouteUrl, inner: RouteUrl): boolean {
  return (
    (!outer.host || outer.host === inner.host) &&
    `${inner.path}/`.toLowerCase().startsWith(`${outer.path}/`.toLowerCase())
  );
}

/** Returns whether a URL equals, or is under, another URL on any host that both match. */
export function isWithin(url: RouteUrl, other: RouteUrl): boolean {
  return covers(other, url.host ? url : { ...url, host: other.host });
}

/** Returns whether a URL equals, or is under, a URL that the format could generate for some application. */
export function isWithinFormat(url: RouteUrl, format: string): boolean {
  const parts = hostAndSegments(url);
  const patterns = hostAndSegments(sampleOf(format));
  return parts.length >= patterns.length && startsAlike(parts, patterns);
}

/**
 * Returns whether a URL is above a URL that the format could generate in the namespace, or in any namespace if none is
 * given. A format without a host does not make every bare host count as above it.
 */
export function isAboveFormat(url: RouteUrl, format: string, namespace?: string): boolean {
  const sample = sampleOf(format, namespace);
  const parts = hostAndSegments(url);
  const patterns = hostAndSegments(sample);
  return (sample.host !== "" || parts.length > 1) && parts.length < patterns.length && startsAlike(parts, patterns);
}

/** The namespace is filled in after parsing, because a long one could make the sample's host invalid. */
function sampleOf(format: string, namespace = ANY_NAME): RouteUrl {
  const url = fillUrl(format, { appName: ANY_NAME, appNamespace: NAMESPACE_MARK, appId: ANY_NAME }, "ui.urlFormat");
  const fill = (text: string): string => text.replaceAll(NAMESPACE_MARK, namespace);
  return { href: fill(url.href), host: fill(url.host), path: fill(url.path) };
}

function hostAndSegments(url: RouteUrl): string[] {
  return reservationKey(url).split("/");
}

/** Compares as many parts as both lists have. Only a host can be empty, and an empty host matches every host. */
function startsAlike(parts: string[], patterns: string[]): boolean {
  return patterns.every((pattern, index) => {
    const part = parts[index];
    return (
      !part || !pattern || new RegExp(`^${escapeDots(pattern).replaceAll(ANY_NAME, "[a-z0-9-]{1,63}")}$`).test(part)
    );
  });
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
