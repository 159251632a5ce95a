import { refuse } from "../../api/invalid-input";
import type { UiSettings } from "../../api/routing";
import { CLASS_ANNOTATION, type Route } from "./build-route";

/** Annotations that carry raw proxy configuration, or add hosts that no check of URLs would see. */
const SNIPPET = /snippet|\/server-alias$/i;
/** Annotations that could take a route out from under the stack's authentication. */
const BYPASS = /\/(satisfy|enable-global-auth|auth-[-\w]+)$/;

type Request = Pick<Route, "annotations" | "className" | "gateway">;

/** Refuses what a user may not ask of a route. The stack's own routes are not checked. */
export function checkRouteRequest(request: Request, ui: UiSettings, key: string): void {
  const { annotations = {} } = request;
  const isGuarded = Object.keys(ui.enforcedAnnotations).length + ui.enforcedFilters.length > 0;
  // An enforced annotation is overwritten anyway, and a default one is the stack's own.
  const own = Object.entries(annotations).filter(
    ([name, value]) => !(name in ui.enforcedAnnotations) && ui.annotations[name] !== value,
  );
  for (const [name, value] of own) {
    if (!ui.allowSnippets && carriesConfig(name, value)) {
      refuse(key, name, "would inject proxy configuration: remove it, or have the stack set ui.allowSnippets");
    }
    if (isGuarded && BYPASS.test(name))
      refuse(key, name, "could undo what the stack enforces on every route: remove it");
  }
  if (isGuarded && changesProxy(request, ui)) {
    refuse(
      key,
      undefined,
      "names another ingress class or Gateway, which could ignore what the stack enforces: remove that",
    );
  }
}

/** A line break or a closing brace in a value is the usual way to smuggle a snippet into ingress-nginx. */
function carriesConfig(name: string, value: string): boolean {
  return SNIPPET.test(name) || (name.startsWith("nginx.") && /[\r\n]|;\s*}/.test(value.trim()));
}

function changesProxy({ annotations = {}, className, gateway }: Request, ui: UiSettings): boolean {
  const classes = [annotations[CLASS_ANNOTATION], className];
  return gateway !== undefined || classes.some((name) => name !== undefined && name !== ui.ingressClassName);
}
