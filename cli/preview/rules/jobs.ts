// The stack's applications, Connect servers and set-up Jobs, and the code and packages of its entries.
import { ANNOTATIONS } from "../../../operator/api/labels";
import { SCHEDULED_APPLICATION } from "../../../operator/api/scheduled-application/kind";
import { LIVE_FIELDS, storedRunHash } from "../../../operator/api/spark-application/parse";
import { isTree, type Tree } from "../../../operator/api/tree";
import type { ResourceChange } from "../plan/changes";
import { valueAt } from "../plan/field-diff";
import { requirementChanges } from "../plan/requirement-changes";
import { applicationSpecIn } from "../plan/states";
import { code, joined } from "../text/markdown";
import { SECRET } from "../text/masking";
import { isRemoval, loss, onKind, proposes, type Said } from "./rule";

const MAX_FILES_NAMED = 20;

const nounOf = (kind: unknown): string => (kind === SCHEDULED_APPLICATION.kind ? "schedule" : "job");

export const requirements = onKind(/^(Scheduled)?SparkApplication$/, ({ kind, name, before, after }) => {
  const specs = [before, after].map(applicationSpecIn);
  if (!specs.every(isTree)) return undefined;
  const [from, to] = specs.map((spec) => valueAt(spec, "deps", "requirements"));
  const changes = requirementChanges(from, to).map(({ before: old, after: now }) =>
    old && now ? `${code(old)} → ${code(now)}` : `${code(now ?? old!)} (${now ? "new" : "removed"})`,
  );
  return changes.length > 0 && `Changes the requirements of the ${nounOf(kind)} ${code(name)}: ${joined(changes)}.`;
});

export const codeFiles = onKind("Code", ({ before, after, proposed }) => {
  const files = proposed
    .filter(({ path }) => path[0] === "files")
    .map(
      (file) =>
        `${code(file.path[1]!)}${file.before === undefined ? " (new)" : file.after === undefined ? " (removed)" : ""}`,
    );
  if (!before || files.length === 0) return undefined;
  const noun = nounOf(valueAt(after, "user", "kind"));
  const name = `${String(after!.namespace)}/${String(valueAt(after, "user", "name"))}`;
  return `Changes the code of the ${noun} ${code(name)}: ${joined(files, ", ", MAX_FILES_NAMED)}.`;
});

/** Returns whether the change gives the annotation `run-now` a new value. */
export function asksForRun({ before, after }: ResourceChange): boolean {
  const [from, to] = [before, after].map((inputs) => valueAt(inputs, "metadata", "annotations", ANNOTATIONS.runNow));
  return Boolean(to) && to !== from;
}

function describeLiveEdit(change: ResourceChange, subject: string): Said {
  const [wasSuspended, isSuspended] = [change.before, change.after].map(
    (inputs) => valueAt(inputs, "spec", "suspend") === true,
  );
  if (wasSuspended !== isSuspended)
    return isSuspended ? `Suspends ${subject}, stopping its present run.` : `Resumes ${subject}.`;
  if (asksForRun(change)) return `Runs ${subject} again, if it has ended.`;
  return proposes(change, "metadata", "spec") && `Changes ${subject}, without a rerun.`;
}

function describeEdit(change: ResourceChange, subject: string): Said {
  const { before, after, drift, hidden } = change;
  const isSecret = after!.spec === SECRET;
  if (isSecret && hidden.includes("spec")) return `May rerun ${subject}: its spec is secret, and changes.`;
  const isRerun =
    !isSecret &&
    (storedRunHash(before!.spec) !== storedRunHash(after!.spec) ||
      drift.some(({ path }) => path[0] === "spec" && !LIVE_FIELDS.includes(path[1] ?? "")));
  return isRerun ? `Reruns ${subject}, stopping its present run.` : describeLiveEdit(change, subject);
}

export const applications = onKind("SparkApplication", (change) => {
  const { action, name, movedFrom, wasDeleted } = change;
  const subject = `the job ${code(name)}`;
  if (movedFrom) {
    const move = `${code(movedFrom)} to ${code(name)}`;
    return loss(`Moves the job ${move}, which deletes it, stops it if it is running, and runs it again.`);
  }
  if (action === "delete") return loss(`Deletes ${subject}, and stops it if it is running.`);
  if (wasDeleted || action === "replace") return `Runs ${subject} again.`;
  return action === "create" ? `Submits ${subject}.` : describeEdit(change, subject);
});

export const connectServers = onKind("SparkConnect", (change) => {
  const { action, name, movedFrom, proposed, drift, hidden } = change;
  const server = `the Connect server ${code(name)}`;
  if (action === "create") return `Starts ${server}.`;
  if (movedFrom)
    return `Moves the Connect server ${code(movedFrom)} to ${code(name)}, which ends its sessions and changes its URL.`;
  if (isRemoval(action)) return `Stops ${server}, which ends its sessions.`;
  const isRestart =
    hidden.includes("spec") || [...proposed, ...drift].some(({ path }) => path[0] === "spec" && path[2] !== "service");
  if (isRestart) return `Restarts ${server}, which ends its sessions.`;
  return proposes(change, "metadata", "spec") && `Changes ${server}, without a restart.`;
});

export const setupJobs = onKind("SetupJob", (change) => {
  const { action, name, before, after, drift } = change;
  const job = `the set-up Job ${code(name)}`;
  if (!before || !after) return after ? `Runs ${job}.` : `Removes ${job}. What it set up stays.`;
  const hashOf = (inputs: Tree): unknown => valueAt(inputs, "job", "metadata", "annotations", ANNOTATIONS.contentHash);
  if (
    action === "replace" ||
    hashOf(before) !== hashOf(after) ||
    drift.some(({ path }) => path[0] === "changedSinceLastRun")
  )
    return `Runs ${job} again.`;
  return proposes(change, "objects", "job") && `Changes ${job}, without running it again.`;
});
