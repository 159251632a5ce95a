import { refuse } from "../../api/invalid-input";
import type { UiSettings } from "../../api/routing";
import { CLASS_ANNOTATION, type Route } from "./build-route";

/** Matches annotations that contain raw proxy configuration, or that add hosts without passing the URL checks. */
const SNIPPET = /snippet|\/server-alias$/i;
/** Matches annotations that could exempt a route from the stack's authentication. */
const BYPASS = /\/(satisfy|enable-global-auth|auth-[-\w]+)$/;

type Request = Pick<Route, "annotations" | "className" | "gateway">;

/** Throws InvalidInput for route options that users may not set. The stack's own routes are not checked. */
export function checkRouteRequest(request: Request, ui: UiSettings, key: string): void {
  const { annotations = {} } = request;
  const isGuarded = Object.keys(ui.enforcedAnnotations).length + ui.enforcedFilters.length > 0;
  // Skip enforced annotations, which are overwritten anyway, and values equal to the stack's own defaults.
  const own = Object.entries(annotations).filter(
    ([name, value]) => !(name in ui.enforcedAnnotations) && ui.annotations[name] !== value,
  );
  for (const [name, value] of own) {
    if (!ui.allowSnippets && injectsConfig(name, value)) {
      refuse(key, name, "would inject proxy configuration: remove it, or have the stack set ui.allowSnippets");
    }
    if (isGuarded && BYPASS.test(name))
      refuse(key, name, "could bypass what the stack enforces on every route: remove it");
  }
  if (isGuarded && changesProxy(request, ui)) {
    refuse(
      key,
      undefined,
      "names another ingress class or Gateway, which could bypass what the stack enforces: remove the class or Gateway",
    );
  }
}

/** A line break or a closing brace in a value is the usual way to smuggle a snippet into ingress-nginx. */
function injectsConfig(name: string, value: string): boolean {
  return SNIPPET.test(name) || (name.startsWith("nginx.") && /[\r\n]|;\s*}/.test(value.trim()));
}

function changesProxy({ annotations = {}, className, gateway }: Request, ui: UiSettings): boolean {
  const classes = [annotations[CLASS_ANNOTATION], className];
  return gateway !== undefined || classes.some((name) => name !== undefined && name !== ui.ingressClassName);
}
