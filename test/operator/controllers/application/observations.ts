import { runHash } from "../../../../operator/api/spark-application/parse";
import { conclude } from "../../../../operator/controllers/application/decide/conclude";
import { decide } from "../../../../operator/controllers/application/decide/decide";
import { settingsFor } from "../../../support/config";

export const START = "2026-01-01T00:00:00Z";
export const at = (seconds: number) => Date.parse(START) + seconds * 1000;
const SETTINGS = settingsFor();

/** An application in its first attempt, a minute after the submission. With `isEdited`, its spec needs a new run. */
export function observation(state: string, given: any = {}): any {
  const { spec: own, status, seconds = 60, isEdited, runNow, annotations, ...rest } = given;
  const spec = { driver: {}, executor: {}, ...own };
  const attempt = {
    applicationState: { state },
    ...{ submissionID: "first", lastSubmissionAttemptTime: START, specHash: "old", observedGeneration: 1 },
    ...{ runNumber: 1, submissionAttempts: 1, executionAttempts: 1 },
  };
  return {
    metadata: {
      ...{ namespace: "jobs", name: "pi", uid: "uid", generation: isEdited ? 2 : 1 },
      annotations: { "sparkoperator.k8s.io/run-now": runNow, ...annotations },
    },
    spec,
    effectiveSpec: spec,
    status: { ...(state && attempt), ...status },
    parsed: { spec, hash: isEdited ? runHash(spec) : "old" },
    executors: [],
    leftovers: [],
    settings: SETTINGS,
    watchedSince: at(0),
    now: new Date(at(seconds)),
    ...rest,
  };
}

export const step = (state: string, given?: any): any => decide(observation(state, given));

/** The decision, with the status that would be written and the reasons of its Events. */
export function reconcile(state: string, given?: any): any {
  const observed = observation(state, given);
  const decision = decide(observed);
  const { status, events } = conclude(observed, decision);
  const record = decision.steps!.find((each) => each.action === "createRecord")?.record.spec;
  return { ...decision, status, record, events: events.map(({ reason }) => reason) };
}

/** The steps, apart from those for routes and records, and then the next state. */
export function outcome({ steps, status }: any) {
  const actions = steps
    .filter(({ action }: any) => !["expose", "redirect", "createRecord"].includes(action))
    .map(({ action, kind }: any) => (kind ? `${action} ${kind.kind}` : action));
  return [...actions, status.applicationState?.state].filter(Boolean).join(", ");
}
