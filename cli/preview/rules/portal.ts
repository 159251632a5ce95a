import {
  PORTAL_SETTINGS_VARIABLE,
  type LoginSettings,
  type PortalSettings,
} from "../../../operator/api/install/portal";
import { isTree, type Tree } from "../../../operator/api/tree";
import { valueAt } from "../plan/field-diff";
import { code, listed } from "../text/markdown";
import { replacesPods, scalingOf } from "./operator";
import { differs, isPortal, onKind, type Said } from "./rule";

const OPEN = "Opens the portal without a login: anyone who reaches it sees every job and log.";
const PROVIDER = "so the provider must know the portal by the new values";
const NAMES = "and so the user and groups whose rights decide what a person sees";

/** What follows from a change to each setting of the login. */
const LOGIN_EFFECTS: Record<keyof LoginSettings, string> = {
  issuer: PROVIDER,
  clientId: PROVIDER,
  secretName: PROVIDER,
  scopes: PROVIDER,
  uiDomain: "so DNS and the TLS certificate must cover the new hosts of Spark's pages",
  certificateAuthority: "and nobody can log in unless it vouches for the provider",
  usernameClaim: NAMES,
  usernamePrefix: NAMES,
  groupsClaim: NAMES,
  groupsPrefix: NAMES,
  requiredClaims: "and so who may log in",
  sessionHours: "and so how long a login lasts",
};

function settingsOf(deployment: Tree | undefined): Partial<PortalSettings> | undefined {
  const [container] = (valueAt(deployment, "spec", "template", "spec", "containers") ?? []) as { env?: Tree[] }[];
  const settings = container?.env?.find(({ name }) => name === PORTAL_SETTINGS_VARIABLE)?.value;
  return isTree(settings) ? settings : undefined;
}

function describeLogin(to: LoginSettings | undefined, from: LoginSettings | undefined): Said {
  if (!to) return from && OPEN;
  if (!from) return `Has people log in to the portal at ${code(to.issuer)}, and shows each only what RBAC allows.`;
  const changed = (Object.keys(LOGIN_EFFECTS) as (keyof LoginSettings)[]).filter((key) => differs(to[key], from[key]));
  return [...Map.groupBy(changed, (key) => LOGIN_EFFECTS[key])].map(
    ([effect, keys]) => `Changes ${listed(keys)} of the portal's login, ${effect}.`,
  );
}

const addressOf = ({ url }: Partial<PortalSettings>): string => (url ? `at ${code(url)}` : "with no route");

export const address = onKind("Deployment", (change) => {
  if (!isPortal(change)) return undefined;
  if (!change.after) return "Removes the portal, so its links in jobs' statuses stop working.";
  const from = settingsOf(change.before);
  const to = settingsOf(change.after);
  // The settings are not known until the portal's service account exists.
  if (!change.before) return to ? [`Adds the portal ${addressOf(to)}.`, !to.login && OPEN] : "Adds the portal.";
  if (!from || !to) return undefined;
  return [
    from.url !== to.url && `Serves the portal ${addressOf(to)}, so links to its old address stop working.`,
    describeLogin(to.login, from.login),
  ];
});

export const pods = onKind("Deployment", (change) => {
  if (!isPortal(change) || !change.before || !change.after) return undefined;
  const scaling = scalingOf(change);
  if (scaling) return scaling === "stops" ? "Stops the portal." : "Starts the portal again.";
  return replacesPods(change) && "Restarts the portal.";
});

export const route = onKind(/^(Ingress|HTTPRoute)$/, (change) => {
  const isRelevant = change.proposed.some(({ path }) => path[1] === "tls" || path[1] === "annotations");
  return isPortal(change) && isRelevant && "Changes the TLS settings or annotations of the portal's route.";
});
