import { refuse } from "../../api/invalid-input";
import type { UiSettings } from "../../api/routing";
import { CLASS_ANNOTATION, type Route } from "./build-route";
import type { RouteUrl } from "./route-url";

/** Matches annotations that contain raw proxy configuration, or that add hosts without passing the URL checks. */
const SNIPPET = /snippet|\/server-alias$/i;
/** Matches annotations that could exempt a route from the stack's authentication. */
const BYPASS = /\/(satisfy|enable-global-auth|auth-[-\w]+)$/;
/** These ingress-nginx annotations only tune how a request is forwarded once it has been authenticated. */
const TUNING = [
  ...["proxy-body-size", "proxy-connect-timeout", "proxy-read-timeout", "proxy-send-timeout", "proxy-http-version"],
  ...["proxy-buffering", "proxy-buffer-size", "proxy-buffers-number", "proxy-request-buffering"],
  ...["backend-protocol", "ssl-redirect", "force-ssl-redirect", "rewrite-target", "use-regex"],
].map((name) => `nginx.ingress.kubernetes.io/${name}`);
const PLAIN_VALUE = /^[\w./$-]*$/;

type Request = Pick<Route, "annotations" | "className" | "gateway">;

/**
 * The stack has no key that says "this is a login", so we assume that any annotation or filter which it enforces on
 * every route is a login.
 */
export function enforcesAnything(ui: Pick<UiSettings, "enforcedAnnotations" | "enforcedFilters">): boolean {
  return Object.keys(ui.enforcedAnnotations).length + ui.enforcedFilters.length > 0;
}

/** Throws InvalidInput for route options that users may not set. The stack's own routes are not checked. */
export function checkRouteRequest(request: Request, ui: UiSettings, key: string): void {
  const { annotations = {} } = request;
  const isGuarded = enforcesAnything(ui);
  // Skip enforced annotations, which are overwritten anyway, and values equal to the stack's own defaults.
  const own = Object.entries(annotations).filter(
    ([name, value]) => !Object.hasOwn(ui.enforcedAnnotations, name) && ui.annotations[name] !== value,
  );
  for (const [name, value] of own) {
    if (!ui.allowSnippets && injectsConfig(name, value)) {
      refuse(key, name, "would inject proxy configuration: remove it, or have the stack set ui.allowSnippets");
    }
    if (isGuarded) checkCannotBypass(name, value, ui, key);
  }
  if (isGuarded && changesProxy(request, ui)) {
    refuse(
      key,
      undefined,
      "names another ingress class or Gateway, which could bypass what the stack enforces: remove the class or Gateway",
    );
  }
}

/** Throws InvalidInput if the stack limits the hosts that users may choose, and the URL has none of them. */
export function checkRouteHost({ href, host }: RouteUrl, { allowedHosts }: UiSettings, key: string): void {
  if (!allowedHosts || isListedHost(host, allowedHosts)) return;
  const fault = host
    ? "has a host that is not in ui.allowedHosts"
    : "has no host, and so matches hosts outside ui.allowedHosts";
  refuse(key, href, `${fault}: use one of [${allowedHosts.join(", ")}]`);
}

/** Ingress controllers have too many ways to skip authentication to list, so only known annotations are accepted. */
function checkCannotBypass(name: string, value: string, ui: UiSettings, key: string): void {
  const fault = "could bypass what the stack enforces on every route";
  if (BYPASS.test(name)) refuse(key, name, `${fault}: remove it`);
  const isPermitted = ui.allowedAnnotations?.includes(name) || (ui.allowSnippets && SNIPPET.test(name));
  if (isPermitted || isHarmless(name, value)) return;
  if (TUNING.includes(name)) refuse(key, name, `has a value that ${fault}: use only letters, digits and _ . / $ -`);
  refuse(key, name, `${fault}: remove it, or have the stack list it in ui.allowedAnnotations`);
}

/** By Kubernetes' convention, a key without a prefix is private to the user, and no controller reads it. */
function isHarmless(name: string, value: string): boolean {
  return !name.includes("/") || name === CLASS_ANNOTATION || (TUNING.includes(name) && PLAIN_VALUE.test(value));
}

/** A line break or a closing brace in a value is the usual way to smuggle a snippet into ingress-nginx. */
function injectsConfig(name: string, value: string): boolean {
  return SNIPPET.test(name) || (name.startsWith("nginx.") && /[\r\n]|;\s*}/.test(value.trim()));
}

function changesProxy({ annotations = {}, className, gateway }: Request, ui: UiSettings): boolean {
  const classes = [annotations[CLASS_ANNOTATION], className];
  return gateway !== undefined || classes.some((name) => name !== undefined && name !== ui.ingressClassName);
}

/** As in an Ingress or a certificate, a wildcard stands for one label. */
export function isListedHost(host: string, hosts: readonly string[]): boolean {
  return hosts.includes(host) || hosts.includes(host.replace(/^[^.]+/, "*"));
}
