import fc from "fast-check";
import { storedRunHash } from "../../../../operator/api/spark-application/parse";
import { RESULT_ANNOTATION, resultOf } from "../../../../operator/core/application/result";
import { tinySpec } from "../../../support/applications";
import { holds } from "../../../support/property";
import { observation, outcome, reconcile, START } from "./observations";

const spec = tinySpec("true");
const ended = { terminationTime: START, observedRunNow: "1", historyUrl: "https://history", historyServer: {} };
const failed = { ...ended, applicationState: { state: "FAILED", errorMessage: "boom" }, failureCause: "Program" };
const result = resultOf(observation("FAILED", { spec, status: failed }))!;
const parsed = { spec, hash: storedRunHash(spec) };
const created = (value: string, given = {}) =>
  reconcile("", { spec, parsed, runNow: "1", annotations: { [RESULT_ANNOTATION]: value }, ...given });

test("a restored application keeps its result, with a condition and one Event, and gets no record", () => {
  const { status, events } = created(result);
  expect(status).toMatchObject({ applicationState: failed.applicationState, failureCause: "Program" });
  expect([events, status.isRecordDue]).toEqual([["SparkApplicationRestored"], undefined]);
  const later = reconcile("FAILED", { spec, parsed, status: { runNumber: undefined, ...status }, runNow: "1" });
  expect([later.status, later.events]).toEqual([status, []]);
  expect(status.conditions.at(-1)).toMatchObject({ type: "Restored", message: expect.stringContaining("run-now") });
  expect(resultOf(observation("FAILED", { spec, status }))).toBe(result);
});

test("a request that was not yet answered at the backup causes a run, which ends the condition", () => {
  const { status } = reconcile("FAILED", { spec, status: created(result, { runNow: "2" }).status, runNow: "2" });
  expect(status.applicationState.state).toBe("INVALIDATING");
  expect(JSON.stringify(status.conditions)).not.toContain("Restored");
  expect(resultOf(observation("INVALIDATING", { status }))).toBeUndefined();
});

test("another name or spec runs, and an edit that needs no run does not", () => {
  expect(outcome(created(result.replace('"pi"', '"other"')))).toBe("submit");
  expect(outcome(created(result, { spec: tinySpec("false") }))).toBe("submit");
  expect(outcome(created(result, { spec: { ...spec, timeToLiveSeconds: 1e9 } }))).toBe("FAILED");
});

test("the annotation neither keeps a link nor can set one", () => {
  const forged = JSON.stringify({ ...JSON.parse(result), ...ended });
  expect(result + JSON.stringify(created(forged).status)).not.toContain("history");
});

test("a value that the operator did not write is ignored", () =>
  holds(fc.property(fc.oneof(fc.string(), fc.json()), (value) => expect(outcome(created(value))).toBe("submit"))));

test("a status from Kubeflow's operator has a result too", () => {
  const status = { applicationState: { state: "FAILED", errorMessage: "x".repeat(9999) }, terminationTime: null };
  expect(outcome(created(resultOf(observation("FAILED", { spec, status }))!))).toBe("FAILED");
});
