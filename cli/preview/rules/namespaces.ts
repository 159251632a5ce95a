// The namespaces that the operator serves.
import { isDeepStrictEqual } from "node:util";
import { counted } from "../../status/report";
import type { Unserved } from "../plan/unserved";
import { code, listed } from "../text/markdown";
import { maskText } from "../text/masking";
import { gainedAndLost, impactsIn, loss, onSettings, type Rule, type Said } from "./rule";

export const served = onSettings(({ before: { jobNamespaces: from }, after: { jobNamespaces: to } }) => {
  const [gained] = gainedAndLost(to.names, from.names);
  const isNewSelector = to.selector && !isDeepStrictEqual(to.selector, from.selector);
  const matching =
    Object.keys(to.selector ?? {}).length > 0 ? ` that matches ${code(JSON.stringify(to.selector))}` : "";
  return [
    gained.length > 0 && `Starts serving ${listed(gained)}.`,
    isNewSelector && `Serves every namespace${matching}, except its own and ${code("kube-*")}.`,
  ];
});

/** Returns whether the operator stops serving a namespace that has, or may have, unfinished jobs or schedules. */
export const leavesWork = (unserved: Unserved): boolean =>
  "failure" in unserved || unserved.jobs + unserved.schedules > 0;

function describeUnserved(unserved: Unserved): Said {
  const place = unserved.namespace
    ? `the namespace ${code(unserved.namespace)}`
    : "the namespaces that only the old selector matches";
  if ("failure" in unserved) {
    const reason = code(maskText(unserved.failure));
    return loss(`Stops serving ${place}. The unfinished jobs and schedules there could not be counted: ${reason}.`);
  }
  const { jobs, schedules } = unserved;
  if (!leavesWork(unserved)) return `Stops serving ${place}, which has no unfinished jobs and no schedules.`;
  return loss(
    `Stops serving ${place}, which leaves ${counted(jobs, "unfinished job")} and ${counted(schedules, "schedule")} unserved. ` +
      "No job there is submitted or followed, and no schedule starts a run.",
  );
}

export const unserved: Rule = ({ unserved: found = [] }) => {
  const names = found.flatMap(({ namespace }) => namespace ?? []);
  const stays = names.length === 1 ? "The namespace stays, with its" : "The namespaces stay, with their";
  return impactsIn([
    found.map(describeUnserved),
    names.length > 0 &&
      `${stays} jobs, run records, usage totals and volumes, and nothing prunes those any more: ${listed(names)}. ` +
        "docs/teams.md says how to clear one.",
  ]);
};
