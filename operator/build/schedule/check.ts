import type { OperatorSettings } from "../../api/install/settings";
import { InvalidInput, orInvalid } from "../../api/invalid-input";
import type { StoredMeta } from "../../api/kinds";
import { checkServiceName } from "../../api/names";
import { moveProblems, type Problem } from "../../api/problem";
import { parseScheduleSpec } from "../../api/scheduled-application/kind";
import type { Application } from "../../api/spark-application/kind";
import { checkApplication } from "../application/check";
import { runMetadata } from "./runs";
import { parseTimetable, type Timetable } from "./timetable";

/** Any time with as many digits as today's. */
const TRIAL_TICK = 2e12;

export interface CheckedSchedule {
  readonly timetable: Timetable;
  /** A run as it would be made. */
  readonly application: Application;
  readonly warnings: Problem[];
}

/** Throws InvalidInput. */
export function checkSchedule(metadata: StoredMeta, typed: unknown, settings: OperatorSettings): CheckedSchedule {
  checkServiceName(metadata.name, "metadata.name");
  const spec = parseScheduleSpec(typed);
  const timetable = parseTimetable(spec);
  const run = orInvalid(() => checkApplication(runMetadata(metadata, TRIAL_TICK, settings), spec.template, settings));
  if (run instanceof InvalidInput) throw new InvalidInput(underTemplate(run.problems));
  return { timetable, application: run.application, warnings: underTemplate(run.warnings) };
}

function underTemplate(problems: readonly Problem[]): Problem[] {
  return moveProblems(problems, "spec", "spec.template");
}
