// Describes the effects that show only when a stack's changes are taken together, or compared with the cluster.
import type { OperatorSettings } from "../../operator/api/install/settings";
import { enforcesAnything } from "../../operator/core/routes";
import type { ResourceChange } from "./changes";
import { impactsOf, info, loss, type Impact } from "./impact";
import { jobImpactsOf } from "./job-impact";
import { code } from "./markdown";
import { maskText } from "./masking";
import type { Unserved } from "./unserved";

/** What the changes alone do not show. */
export interface Surroundings {
  /** The number of applications in the cluster, if their CRD is deleted and they could be counted. */
  readonly applications?: number;
  readonly unserved: readonly Unserved[];
  /** The operator's settings after the `up`, if the stack installs an operator. */
  readonly settings?: readonly OperatorSettings[];
}

export function stackImpacts(
  changes: readonly ResourceChange[],
  { applications, unserved, settings = [] }: Surroundings,
  now = Date.now(),
): Impact[] {
  const onNamespaces = unserved.map(onUnserved);
  const leavesWork = onNamespaces.some(({ isDestructive }) => isDestructive);
  const hasOpenRoutes = settings.some(({ ui }) => !enforcesAnything(ui));
  return [
    ...onNamespaces,
    ...onRenamedServers(changes),
    ...changes.flatMap((change) => [
      ...impactsOf(change, { applications, leavesWork, hasOpenRoutes }),
      ...jobImpactsOf(change, now),
    ]),
  ];
}

const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? "" : "s"}`;

function onUnserved(unserved: Unserved): Impact {
  const place = unserved.namespace
    ? `the namespace ${code(unserved.namespace)}`
    : "the namespaces that only the old selector matches";
  if ("failure" in unserved) {
    const reason = code(maskText(unserved.failure));
    return loss(`Stops serving ${place}. The unfinished jobs and schedules there could not be counted: ${reason}.`);
  }
  const { jobs, schedules } = unserved;
  if (jobs + schedules === 0) return info(`Stops serving ${place}, which has no unfinished jobs and no schedules.`);
  return loss(
    `Stops serving ${place}, which leaves ${counted(jobs, "unfinished job")} and ${counted(schedules, "schedule")} unserved. ` +
      "No job there is submitted or followed, and no schedule starts a run.",
  );
}

/** Pulumi shows an entry that gets another name as one deletion and one creation. */
function onRenamedServers(changes: readonly ResourceChange[]): Impact[] {
  const servers = changes.filter(({ kind }) => kind === "SparkHistoryServer");
  const removed = servers.filter(({ action }) => action === "delete").map(({ name }) => name);
  const added = servers.filter(({ before }) => !before).map(({ name }) => name);
  const from = removed.filter((name) => !added.includes(name));
  const to = added.filter((name) => !removed.includes(name));
  if (to.length === 0) return [];
  const successors = to.map(code).join(", ");
  return from.map((name) =>
    loss(`Replaces the history server ${code(name)} with ${successors}. Event logs on a volume do not move with it.`),
  );
}
