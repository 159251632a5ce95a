// The URLs of Spark's UIs, and what guards them.
import { isDeepStrictEqual } from "node:util";
import { ANNOTATIONS } from "../../../operator/api/labels";
import type { Gateway } from "../../../operator/api/routing";
import { isTree, type Tree } from "../../../operator/api/tree";
import { enforcesAnything } from "../../../operator/core/routes";
import type { ResourceChange } from "../plan/changes";
import { valueAt } from "../plan/field-diff";
import { code, listed } from "../text/markdown";
import {
  differs,
  gainedAndLost,
  impactsIn,
  onKind,
  onList,
  onSetting,
  onSettings,
  proposes,
  type Plan,
  type Rule,
  type Said,
} from "./rule";

function withOpenness(text: string, { settings }: Plan): string {
  const isOpen = settings.some(({ ui }) => !enforcesAnything(ui));
  return isOpen ? `${text} The stack enforces no login there, so it is open to whoever reaches it.` : text;
}

export const urlFormat: Rule = (plan) => {
  const { kept, settings } = plan;
  const said = settings.map(({ ui, groupPrefix, namespace }) => {
    const before = kept.find(({ after }) => after.groupPrefix === groupPrefix && after.namespace === namespace)?.before;
    const from = before?.ui.urlFormat;
    const to = ui.urlFormat;
    if (from === to) return undefined;
    const text = before
      ? `Changes the URL of each job's UI from ${code(from ?? "none")} to ${code(to ?? "none")}.`
      : `Gives each job's UI the URL ${code(to!)}.`;
    return to ? withOpenness(text, plan) : text;
  });
  return impactsIn(said);
};

export const service = onSetting<boolean>("ui.service", (isOn) =>
  isOn ? "Gives each job's UI a Service." : "Gives jobs' UIs no Service, and so no route.",
);

export const logUrl = onSetting("ui.logUrl", (to) =>
  to ? `Links to pods' logs at ${code(to)}.` : "Stops linking to the cluster's log system.",
);

export const ingressClass = onSetting(
  "ui.ingressClassName",
  (to) => `Moves routes to ${to ? `the ingress class ${code(to)}` : "the cluster's default ingress class"}.`,
);

export const gateway = onSetting<Gateway>("ui.gateway", (to) =>
  to
    ? `Serves routes as HTTPRoutes on the Gateway ${code([to.namespace, to.name, to.sectionName].filter(Boolean).join("/"))}.`
    : "Serves routes as Ingresses, and no longer on a Gateway.",
);

export const tls = onSetting<unknown[]>("ui.tls", (to) =>
  to?.length ? "Changes the TLS settings of jobs' routes." : "Serves jobs' routes without the stack's TLS settings.",
);

function changedKeys(to: Tree = {}, from: Tree = {}): string[] {
  return Object.keys({ ...from, ...to }).filter((key) => to[key] !== from[key]);
}

export const annotations = onSetting<Tree>(
  "ui.annotations",
  (to, from) => `Changes ${listed(changedKeys(to, from))} on routes that have no annotations of their own.`,
);

export const enforcedAnnotations = onSetting<Tree>("ui.enforcedAnnotations", (to = {}, from) => {
  const { enforced = [], lifted = [] } = Object.groupBy(changedKeys(to, from), (key) =>
    key in to ? "enforced" : "lifted",
  );
  return [
    lifted.length > 0 && `Stops enforcing ${listed(lifted)} on routes.`,
    enforced.length > 0 && `Enforces a new value of ${listed(enforced)} on every route.`,
  ];
});

export const enforcedFilters = onSetting<unknown[]>(
  "ui.enforcedFilters",
  (to = [], from = []) => `Enforces ${to.length < from.length ? "fewer" : "other"} filters on routes.`,
);

/** For this setting and the next, an unset value differs from an empty one. */
export const killLinks = onSettings(({ before, after: { ui } }) => {
  if (ui.killEnabled === before.ui.killEnabled) return undefined;
  if (ui.killEnabled === undefined)
    return "A UI has kill links unless it is published with no login, from its job's next start.";
  return `${ui.killEnabled ? "Lets whoever reaches a UI kill its stages" : "Removes the kill links from every UI"}, from each job's next start.`;
});

export const allowedHosts = onSettings(({ before, after }) => {
  const hosts = after.ui.allowedHosts;
  if (isDeepStrictEqual(hosts, before.ui.allowedHosts)) return undefined;
  if (!hosts) return "Lets users choose any host for their routes.";
  return `Lets users choose ${hosts.length > 0 ? `only ${listed(hosts)} as a` : "no"} host for their routes.`;
});

export const snippets = onSetting<boolean>("ui.allowSnippets", (isOn) =>
  isOn
    ? "Lets users put their own proxy configuration in a route's annotations."
    : "Refuses routes with proxy configuration in their annotations.",
);

export const allowedAnnotations = onList(
  "ui.allowedAnnotations",
  (names) => `Lets users set ${names} on their routes.`,
  (names) => `Refuses users' routes that set ${names}.`,
);

export const sharedUrls = onSetting<boolean>("ui.allowSharedUrls", (isOn) =>
  isOn ? "Lets a route take a URL that another has reserved." : "Refuses a route whose URL another has reserved.",
);

/** Returns a route's or history server's objects whose `Kind/name` matches, but for those hidden as secret. */
export function objectsOf(inputs: Tree | undefined, kinds: RegExp): [string, unknown][] {
  const objects = inputs?.objects;
  return isTree(objects) ? Object.entries(objects).filter(([id]) => kinds.test(id)) : [];
}

export function describeUrls({ name, before, after }: ResourceChange, plan: Plan): Said {
  const [to, from] = [after, before].map((inputs) =>
    objectsOf(inputs, /^(Ingress|HTTPRoute)\//).map(([, route]) =>
      String(valueAt(route, "metadata", "annotations", ANNOTATIONS.url)),
    ),
  );
  const [gained, lost] = gainedAndLost(to, from).map(listed);
  if (!gained) return lost && `Removes the URL ${lost}.`;
  return withOpenness(
    lost ? `Changes the URL of ${code(name)} from ${lost} to ${gained}.` : `Adds the URL ${gained}.`,
    plan,
  );
}

export const declaredRoutes = onKind("SparkUiIngress", (change, plan) => {
  const { name, before, after, movedFrom } = change;
  const urls = describeUrls(change, plan);
  if (!before || !after) return urls;
  const [from, to] = [before, after].map((inputs) =>
    objectsOf(inputs, /^Service\//).map(([, each]) => valueAt(each, "spec")),
  );
  const isRetargeted = movedFrom !== undefined || differs(from, to);
  return [
    urls,
    isRetargeted && `Points the route ${code(name)} at another driver or port.`,
    !urls &&
      !isRetargeted &&
      proposes(change, "objects") &&
      `Changes the class, TLS settings or annotations of the route ${code(name)}.`,
  ];
});
