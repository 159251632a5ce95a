import type { OperatorSettings } from "../../api/install/settings";
import { InvalidInput, orInvalid } from "../../api/invalid-input";
import type { StoredMeta } from "../../api/kinds";
import { checkServiceName } from "../../api/names";
import { moveProblems, problem, type Problem } from "../../api/problem";
import { parseScheduleSpec } from "../../api/scheduled-application/kind";
import type { Application } from "../../api/spark-application/kind";
import { checkApplication } from "../application";
import { runMetadata } from "./runs";
import { parseTimetable, type Timetable } from "./timetable";

/** An arbitrary time with as many digits as a real tick, so the trial run's name has a realistic length. */
const TRIAL_TICK = 2e12;

export interface CheckedSchedule {
  readonly timetable: Timetable;
  /** The application that a run of the schedule would create. */
  readonly application: Application;
  readonly warnings: Problem[];
}

/** Validates a schedule and its application template. Throws InvalidInput. */
export function checkSchedule(metadata: StoredMeta, rawSpec: unknown, settings: OperatorSettings): CheckedSchedule {
  checkServiceName(metadata.name, "metadata.name");
  const spec = parseScheduleSpec(rawSpec);
  const timetable = parseTimetable(spec);
  const run = inTemplate(() => checkApplication(runMetadata(metadata, TRIAL_TICK, settings), spec.template, settings));
  const warnings = [...intervalWarnings(spec.schedule, timetable), ...moveToTemplatePath(run.warnings)];
  return { timetable, application: run.application, warnings };
}

/** Kubeflow takes an interval that is negative or shorter than a second for one second, which few would intend. */
function intervalWarnings(schedule: string, timetable: Timetable): Problem[] {
  if (timetable.after(TRIAL_TICK) > TRIAL_TICK + 1000 || timetable.id === "@every 1s") return [];
  return [problem("spec.schedule", schedule, "starts a run every second: write a longer interval, or @every 1s")];
}

/** Runs a check that is written for an application's spec, and reports its problems under the schedule's template. */
export function inTemplate<Result>(check: () => Result): Result {
  const result = orInvalid(check);
  if (result instanceof InvalidInput) throw new InvalidInput(moveToTemplatePath(result.problems));
  return result;
}

function moveToTemplatePath(problems: readonly Problem[]): Problem[] {
  return moveProblems(problems, "spec", "spec.template");
}
