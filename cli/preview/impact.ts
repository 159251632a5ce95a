// Describes what each change means for the people who run Spark.
import { isDeepStrictEqual } from "node:util";
import { NO_PREFIX } from "../../components/manifests/metadata";
import { PORTAL_SETTINGS_VARIABLE, portalName } from "../../operator/api/install/portal";
import { ANNOTATIONS } from "../../operator/api/labels";
import { SPARK_APPLICATION } from "../../operator/api/spark-application/kind";
import { isTree, type Tree } from "../../operator/api/tree";
import { destroysLogs, isCleaningKey, keepsAsMuch } from "../../operator/core/history";
import type { ResourceChange } from "./changes";
import { diffFields, valueAt } from "./field-diff";
import { code } from "./markdown";

export interface Impact {
  /** One sentence for the report, in Markdown. */
  readonly text: string;
  /** Whether the change destroys something that no later `up` can restore. */
  readonly isDestructive: boolean;
}

export const info = (text: string): Impact => ({ text, isDestructive: false });
export const loss = (text: string): Impact => ({ text, isDestructive: true });

interface Circumstances {
  /** The number of applications in the cluster, if known. */
  readonly applications?: number;
  /** Whether the operator stops serving a namespace that has, or may have, unfinished jobs or schedules. */
  readonly leavesWork: boolean;
  /** Whether the stack enforces nothing on its routes, and so no login. */
  readonly hasOpenRoutes?: boolean;
}

const LOG_DIRECTORY = "spark.history.fs.logDirectory";
const OPEN_URL = "The stack enforces no login there, so it is open to whoever reaches it.";

export function impactsOf(change: ResourceChange, circumstances: Circumstances): Impact[] {
  const { applications, leavesWork, hasOpenRoutes } = circumstances;
  switch (change.kind) {
    case "SparkConnect":
      return onConnect(change);
    case "Deployment":
      return change.name.endsWith(portalName(NO_PREFIX)) ? onPortal(change) : onOperator(change, leavesWork);
    case "ConfigMap":
      return [...onUrlFormat(change, hasOpenRoutes), ...onDefaults(change), ...onSafeguards(change)];
    case "CustomResourceDefinition":
      return onCrd(change, applications);
    case "SparkUiIngress":
      return onUrls(change, hasOpenRoutes);
    case "SparkHistoryServer":
      return [...onMove(change), ...onEventLogs(change), ...onUrls(change, hasOpenRoutes), ...onServerPods(change)];
    default:
      return [];
  }
}

function onMove({ name, movedFrom }: ResourceChange): Impact[] {
  if (!movedFrom) return [];
  return [
    loss(`Moves the history server ${code(movedFrom)} to ${code(name)}. Event logs on a volume do not move with it.`),
  ];
}

function onConnect({ action, name, proposed, drift, hidden }: ResourceChange): Impact[] {
  const server = `the Connect server ${code(name)}`;
  if (action === "create") return [info(`Starts ${server}.`)];
  if (isRemoval(action)) return [info(`Stops ${server}, which ends its sessions.`)];
  const isRestart =
    hidden.includes("spec") || [...proposed, ...drift].some(({ path }) => path[0] === "spec" && path[2] !== "service");
  return isRestart ? [info(`Restarts ${server}, which ends its sessions.`)] : [];
}

function onOperator({ action, proposed, drift }: ResourceChange, leavesWork: boolean): Impact[] {
  if (action === "delete")
    return [info("Removes the operator. Running jobs go on, but no job is submitted or followed.")];
  const isRestart = action === "replace" || [...proposed, ...drift].some(({ path }) => path[1] === "template");
  if (!isRestart) return [];
  return [info(leavesWork ? "Restarts the operator." : "Restarts the operator. Running jobs are not affected.")];
}

function isOpenPortal(deployment: Tree | undefined): boolean {
  const [container] = (valueAt(deployment, "spec", "template", "spec", "containers") ?? []) as { env?: Tree[] }[];
  const settings = container?.env?.find(({ name }) => name === PORTAL_SETTINGS_VARIABLE)?.value;
  return isTree(settings) && settings.login === undefined;
}

function onPortal({ action, before, after }: ResourceChange): Impact[] {
  if (action === "delete") return [info("Removes the portal, so its links in jobs' statuses stop working.")];
  return isOpenPortal(after) && !isOpenPortal(before)
    ? [info("Opens the portal without a login: anyone who reaches it sees every job and log.")]
    : [];
}

function onUrlFormat({ before, after }: ResourceChange, isOpen?: boolean): Impact[] {
  const [from, to] = [before, after].map(
    (inputs) => valueAt(inputs, "data", "settings.json", "ui", "urlFormat") as string | undefined,
  );
  if (!after || from === to) return [];
  const change = before
    ? `Changes the URL of each job's UI from ${code(from ?? "none")} to ${code(to ?? "none")}.`
    : `Gives each job's UI the URL ${code(to!)}.`;
  return [info(to && isOpen ? `${change} ${OPEN_URL}` : change)];
}

interface Safeguards {
  readonly isClusterWide: boolean;
  readonly annotations: string[];
  readonly filters: number;
  readonly limitsHosts: boolean;
}

function safeguardsOf(inputs: Tree): Safeguards {
  const setting = (...path: string[]): unknown => valueAt(inputs, "data", "settings.json", ...path);
  return {
    isClusterWide: setting("jobNamespaces", "selector") !== undefined && setting("confinedAccount") === undefined,
    annotations: Object.keys(setting("ui", "enforcedAnnotations") ?? {}),
    filters: Object.keys(setting("ui", "enforcedFilters") ?? []).length,
    limitsHosts: setting("ui", "allowedHosts") !== undefined,
  };
}

/** Each of these changes is only a few lines in the diff, where a reviewer could miss it. */
function onSafeguards({ before, after }: ResourceChange): Impact[] {
  if (!before || !after) return [];
  const from = safeguardsOf(before);
  const to = safeguardsOf(after);
  const lifted = from.annotations.filter((name) => !to.annotations.includes(name));
  const sentences = [
    to.isClusterWide && !from.isClusterWide && "Lets the operator read Secrets and run pods in every namespace.",
    lifted.length > 0 && `Stops enforcing ${lifted.map(code).join(", ")} on routes.`,
    to.filters < from.filters && "Enforces fewer filters on routes.",
    from.limitsHosts && !to.limitsHosts && "Lets users choose any host for their routes.",
  ];
  return sentences.flatMap((sentence) => (sentence ? info(sentence) : []));
}

function onDefaults({ before, after }: ResourceChange): Impact[] {
  if (!before || !after) return [];
  const [from, to] = [before, after].map((inputs) => valueAt(inputs, "data", "settings.json", "applicationDefaults"));
  const namespaces = new Set([from, to].flatMap((defaults) => Object.keys(valueAt(defaults, "namespaces") ?? {})));
  const onLayer = (jobs: string, ...path: string[]): Impact[] => {
    const [left, right] = [from, to].map((defaults) => Object.fromEntries(fieldsOf(valueAt(defaults, ...path))));
    const fields = new Set(diffFields(left, right).map((change) => change.path[0]!));
    return [...fields].map((field) => info(describeDefault(jobs, field)));
  };
  return [
    ...onLayer("Jobs", "all"),
    ...[...namespaces].flatMap((name) => onLayer(`Jobs in ${code(name)}`, "namespaces", name)),
  ];
}

/** Returns each value with its dotted path, because a job overrides a map of defaults key by key. */
function fieldsOf(value: unknown, path: readonly string[] = []): [string, unknown][] {
  if (isTree(value)) return Object.entries(value).flatMap(([key, child]) => fieldsOf(child, [...path, key]));
  return value === undefined ? [] : [[path.join("."), value]];
}

function describeDefault(jobs: string, field: string): string {
  if (field === "image") return `${jobs} that name no image change at their next start.`;
  // A job's own entries are added to these lists, so setting them does not exempt it.
  if (/^((driver|executor)\.)?(tolerations|env|volumeMounts)$|^volumes$|^deps\./.test(field))
    return `${jobs} get other ${code(field)} at their next start.`;
  return `${jobs} that do not set ${code(field)} change at their next start.`;
}

export function deletesApplicationCrd({ kind, name, action, isKept }: ResourceChange): boolean {
  return (
    kind === "CustomResourceDefinition" &&
    name.startsWith(`${SPARK_APPLICATION.plural}.`) &&
    isRemoval(action) &&
    !isKept
  );
}

const isRemoval = (action: string): boolean => action === "delete" || action === "replace";

function onCrd(change: ResourceChange, applications: number | undefined): Impact[] {
  if (change.isKept || !isRemoval(change.action)) return [];
  const objects = deletesApplicationCrd(change) ? `${applications ?? "remaining"} applications` : "objects";
  return [loss(`Deletes the CRD ${code(change.name)} and its ${objects}.`)];
}

/**
 * Returns a route's or history server's objects whose `Kind/name` matches. Objects hidden as secret are not included.
 */
function objectsOf(inputs: Tree | undefined, kinds: RegExp): [string, unknown][] {
  const objects = inputs?.objects;
  return isTree(objects) ? Object.entries(objects).filter(([id]) => kinds.test(id)) : [];
}

function onUrls({ name, before, after }: ResourceChange, isOpen?: boolean): Impact[] {
  const [from, to] = [before, after].map((inputs) =>
    objectsOf(inputs, /^(Ingress|HTTPRoute)\//).map(([, route]) =>
      code(String(valueAt(route, "metadata", "annotations", ANNOTATIONS.url))),
    ),
  ) as [string[], string[]];
  const lost = from.filter((url) => !to.includes(url)).join(", ");
  const gained = to.filter((url) => !from.includes(url)).join(", ");
  if (!gained) return lost ? [info(`Removes the URL ${lost}.`)] : [];
  const change = lost ? `Changes the URL of ${code(name)} from ${lost} to ${gained}.` : `Adds the URL ${gained}.`;
  return [info(isOpen ? `${change} ${OPEN_URL}` : change)];
}

type Conf = Record<string, string>;

/** Returns the properties of each of a server's groups that cleans or compacts its event log directory. */
function cleanersOf(inputs: Tree | undefined): Conf[] {
  return objectsOf(inputs, /^ConfigMap\//)
    .map(([, configMap]) => valueAt(configMap, "data", "spark-defaults.conf") as Conf)
    .filter(destroysLogs);
}

function describeCleaner(conf: Conf): string {
  const rules = Object.entries(conf)
    .filter(([key]) => isCleaningKey(key))
    .map(([key, value]) => `${key.split(".").at(-1)}=${value}`);
  return `${code(conf[LOG_DIRECTORY]!)} (${code(rules.join(" "))})`;
}

function onEventLogs({ action, name, before, after }: ResourceChange): Impact[] {
  const staying = action === "replace" ? [] : objectsOf(after, /^PersistentVolumeClaim\//).map(([id]) => id);
  const claims = objectsOf(before, /^PersistentVolumeClaim\//).filter(
    ([id, claim]) => !staying.includes(id) && !valueAt(claim, "metadata", "annotations", ANNOTATIONS.keptFor),
  );
  const cleaning = cleanersOf(after)
    .filter(
      (conf) => !cleanersOf(before).some((old) => old[LOG_DIRECTORY] === conf[LOG_DIRECTORY] && keepsAsMuch(conf, old)),
    )
    .map(describeCleaner);
  return [
    ...claims.map(([id]) => loss(`Deletes the event logs of ${code(name)}, with ${code(id)}.`)),
    ...cleaning.map((rules) => loss(`Deletes event logs: ${code(name)} cleans or compacts ${rules} under new rules.`)),
  ];
}

function onServerPods({ action, name, before, after, hidden }: ResourceChange): Impact[] {
  if (action === "delete") return [info(`Removes the history server ${code(name)}.`)];
  const templates = (inputs?: Tree): unknown[] =>
    objectsOf(inputs, /^Deployment\//).map(([, each]) => valueAt(each, "spec", "template"));
  const isRestart =
    action === "update" && (hidden.includes("secrets") || !isDeepStrictEqual(templates(before), templates(after)));
  return isRestart ? [info(`Restarts the history server ${code(name)}.`)] : [];
}
