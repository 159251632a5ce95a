// History servers, and the event logs that they keep.
import { isDeepStrictEqual } from "node:util";
import type { LogCollector } from "../../../operator/api/install/options";
import { ANNOTATIONS } from "../../../operator/api/labels";
import type { Tree } from "../../../operator/api/tree";
import { destroysLogs, isCleaningKey, keepsAsMuch } from "../../../operator/core/history";
import type { ResourceChange } from "../plan/changes";
import { valueAt } from "../plan/field-diff";
import { code, listed } from "../text/markdown";
import { describeUrls, objectsOf } from "./routes";
import { gainedAndLost, impactsIn, loss, onKind, onList, onSetting, proposes, type Rule, type Said } from "./rule";

const KIND = "SparkHistoryServer";
const LOG_DIRECTORY = "spark.history.fs.logDirectory";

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

function describeLostLogs({ action, name, movedFrom, before, after }: ResourceChange): Said {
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
    movedFrom &&
      loss(`Moves the history server ${code(movedFrom)} to ${code(name)}. Event logs on a volume do not move with it.`),
    claims.map(([id]) => loss(`Deletes the event logs of ${code(name)}, with ${code(id)}.`)),
    cleaning.map((rules) => loss(`Deletes event logs: ${code(name)} cleans or compacts ${rules} under new rules.`)),
  ];
}

function describePods({ action, name, before, after, hidden }: ResourceChange): Said {
  const server = `the history server ${code(name)}`;
  if (!before || !after) return `${after ? "Adds" : "Removes"} ${server}.`;
  const specs = (inputs: Tree, key: string): unknown[] =>
    objectsOf(inputs, /^Deployment\//).map(([, each]) => valueAt(each, "spec", key));
  const isOff = (inputs: Tree): boolean =>
    new Set(specs(inputs, "replicas")).size === 1 && specs(inputs, "replicas")[0] === 0;
  if (isOff(before) !== isOff(after)) return `${isOff(after) ? "Stops" : "Starts"} ${server}.`;
  const isRestart =
    hidden.includes("secrets") || !isDeepStrictEqual(specs(before, "template"), specs(after, "template"));
  return action === "update" && isRestart && `Restarts ${server}.`;
}

function describeLogging({ name, proposed }: ResourceChange): Said {
  const isChanged = proposed.some(
    ({ path, before, after }) =>
      path[1]?.startsWith(`${KIND}/`) &&
      (path.includes("eventLog") ||
        path.includes("s3Bucket") ||
        [before, after].some((value) => valueAt(value, "eventLog"))),
  );
  return isChanged && `Changes which jobs write event logs for ${code(name)}, or where, from their next start.`;
}

export const servers = onKind(KIND, (change, plan) => {
  const said = impactsIn([
    describeLostLogs(change),
    describeUrls(change, plan),
    describePods(change),
    describeLogging(change),
  ]);
  if (said.length > 0) return said;
  return proposes(change, "objects") && `Changes the history server ${code(change.name)}, without a restart.`;
});

/** Pulumi shows an entry that gets another name as one deletion and one creation. */
export const renames: Rule = ({ changes }) => {
  const changed = changes.filter(({ kind }) => kind === KIND);
  const [added, removed] = gainedAndLost(
    changed.filter(({ before }) => !before).map(({ name }) => name),
    changed.filter(({ after }) => !after).map(({ name }) => name),
  );
  if (added.length === 0) return [];
  return removed.map((name) =>
    loss(
      `Replaces the history server ${code(name)} with ${listed(added)}. Event logs on a volume do not move with it.`,
    ),
  );
};

export const collectorNamespaces = onList(
  "logCollectorNamespaces",
  (names) => `Lets whoever may create a history server in ${names} collect the event logs of other namespaces.`,
  (names) => `Keeps history servers in ${names} from collecting the event logs of other namespaces.`,
);

export const collectors = onSetting<LogCollector[]>("logCollectors", (to = [], from = []) => {
  const ids = new Set([...to, ...from].map(({ namespace, name }) => `${namespace}/${name}`));
  return [...ids].map((id) => {
    const [next, last] = [to, from].map((list) =>
      list.filter(({ namespace, name }) => `${namespace}/${name}` === id).flatMap(({ namespaces }) => namespaces),
    );
    const [gained, lost] = gainedAndLost(next, last).map(listed);
    return [
      gained && `Lets the history server ${code(id)} collect the event logs of ${gained}.`,
      lost && `Stops the history server ${code(id)} from collecting the event logs of ${lost}.`,
    ];
  });
});
