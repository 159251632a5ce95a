import fc from "fast-check";
import { decide } from "../../../../operator/controllers/application/decide/decide";
import { nextAttemptTime } from "../../../../operator/controllers/application/decide/restart-policy";
import { holds } from "../../../support/property";
import { exited, tracked } from "./pods";

const START = "2026-01-01T00:00:00Z";
const at = (seconds: number) => Date.parse(START) + seconds * 1000;

function step(state: string, { spec = {}, status = {}, seconds = 60, ...rest }: any = {}): any {
  const base = {
    applicationState: { state },
    lastSubmissionAttemptTime: START,
    runNumber: 1,
    submissionAttempts: 1,
    executionAttempts: 1,
  };
  return decide({ spec, status: { ...base, ...status }, executors: [], now: new Date(at(seconds)), ...rest });
}
const outcome = ({ action, status }: any) => [action, status?.applicationState.state].filter(Boolean).join(" ");

const running = tracked({ phase: "Running" });
const always = { restartPolicy: { type: "Always" } };
const suspend = { suspend: true };
const endedAtStart = { terminationTime: START };
const limited = { defaultLimits: { runDeadlineSeconds: 60 } };
const unmounted = { status: { fastStart: { reason: "Resubmitting" } } };
const asked = { runNow: "again", status: { observedRunNow: "" } };

test.each<[string, any, string]>([
  ["", {}, "submit"],
  ["", { spec: suspend }, "record SUSPENDING"],
  ["SUBMITTED", { driver: tracked({ phase: "Pending" }) }, "record SUBMITTED"],
  ["SUBMITTED", { driver: running }, "record RUNNING"],
  ["RUNNING", { driver: tracked({ phase: "Unknown" }) }, "record UNKNOWN"],
  ["UNKNOWN", { driver: running }, "record RUNNING"],
  ["RUNNING", { driver: tracked(exited(0)) }, "record SUCCEEDING"],
  ["RUNNING", { driver: tracked(exited(0, "Running")) }, "record SUCCEEDING"],
  ["RUNNING", { driver: tracked(exited(0, "Failed")) }, "record SUCCEEDING"],
  ["RUNNING", { driver: tracked(exited(0), true) }, "record SUCCEEDING"],
  ["RUNNING", { driver: tracked(exited(0)), spec: suspend }, "record SUCCEEDING"],
  ["RUNNING", { driver: tracked(exited(1)) }, "record FAILING"],
  ["RUNNING", {}, "record FAILING"],
  ["RUNNING", { driver: running, spec: suspend }, "record SUSPENDING"],
  ["INVALIDATING", { driver: tracked({ phase: "Pending" }), ...unmounted }, "clean PENDING_RERUN"],
  ["INVALIDATING", { driver: running, ...unmounted }, "record SUBMITTED"],
  ["INVALIDATING", { driver: tracked(exited(0)), ...unmounted }, "record SUBMITTED"],
  ["SUCCEEDING", {}, "record COMPLETED"],
  ["SUCCEEDING", { spec: suspend }, "record COMPLETED"],
  ["SUCCEEDING", { spec: always }, "clean PENDING_RERUN"],
  ["FAILING", {}, "record FAILED"],
  ["FAILING", { spec: { restartPolicy: { type: "OnFailure" } } }, "record FAILED"],
  ["FAILING", { spec: always, seconds: 1 }, "record FAILING"],
  ["FAILING", { spec: always }, "clean PENDING_RERUN"],
  ["FAILING", { driver: tracked({ phase: "Pending" }) }, "deleteDriver"],
  ["SUBMISSION_FAILED", {}, "clean FAILED"],
  ["SUBMISSION_FAILED", { spec: always }, "clean PENDING_RERUN"],
  ["PENDING_RERUN", {}, "submit"],
  ["INVALIDATING", {}, "clean PENDING_RERUN"],
  ["SUSPENDING", {}, "clean SUSPENDED"],
  ["SUSPENDED", { spec: suspend }, "record SUSPENDED"],
  ["SUSPENDED", {}, "record RESUMING"],
  ["RESUMING", {}, "submit"],
  ["FAILED", { editedHash: "new" }, "record INVALIDATING"],
  ["COMPLETED", { status: endedAtStart, spec: { timeToLiveSeconds: 60 } }, "deleteApplication"],
  ["COMPLETED", { status: endedAtStart, spec: { timeToLiveSeconds: 61 } }, "record COMPLETED"],
  ["COMPLETED", { status: endedAtStart, driver: tracked(exited(0, "Running")) }, "stopDriver"],
  ["RUNNING", { driver: running, spec: { runDeadlineSeconds: 60 } }, "record FAILING"],
  ["RUNNING", { driver: running, spec: { runDeadlineSeconds: 61 } }, "record RUNNING"],
  ["RUNNING", { driver: tracked(exited(0)), spec: { runDeadlineSeconds: 1 } }, "record SUCCEEDING"],
  ["RUNNING", { driver: running, status: limited }, "record FAILING"],
  ["RUNNING", { driver: running, status: limited, spec: { runDeadlineSeconds: 0 } }, "record RUNNING"],
  ["FAILING", { driver: running, status: { failureCause: "RunDeadline" } }, "stopDriver"],
  ["COMPLETED", { status: endedAtStart, defaultTimeToLive: 1 }, "record COMPLETED"],
  ["FAILED", asked, "record INVALIDATING"],
  ["FAILING", { ...asked, spec: always, seconds: 1 }, "record INVALIDATING"],
  ["RUNNING", { ...asked, driver: running }, "record RUNNING"],
  ["PENDING_RERUN", asked, "record PENDING_RERUN"],
  ["FAILED", { runNow: "set before the upgrade" }, "record FAILED"],
  ["FAILED", { status: { observedRunNow: "removed since" } }, "record FAILED"],
])("%#: %s", (state, observation, expected) => expect(outcome(step(state, observation))).toBe(expected));

test("a finished application is left as it is, whatever its policy", () =>
  holds(
    fc.property(
      fc.constantFrom("COMPLETED", "FAILED"),
      fc.constantFrom("Always", "OnFailure"),
      fc.boolean(),
      (state, type, suspend) => {
        const spec = { suspend, restartPolicy: { type, onFailureRetries: 9 } };
        expect(outcome(step(state, { spec, status: endedAtStart }))).toBe(`record ${state}`);
      },
    ),
  ));

test("an edit resets the counters, and never the run number", () => {
  const { status } = step("FAILED", { editedHash: "new" });
  expect(step("INVALIDATING", { status }).status).toEqual({
    applicationState: { state: "PENDING_RERUN" },
    runNumber: 2,
    specHash: "new",
  });
});

test("an evicted driver with no container status fails with the pod's reason", () => {
  const driver = tracked({ phase: "Failed", reason: "Evicted", message: "The node was low on memory." });
  expect(step("SUBMITTED", { driver }).status).toMatchObject({
    applicationState: {
      state: "FAILING",
      errorMessage: "driver failed before it started: Evicted: The node was low on memory.",
    },
    terminationTime: "2026-01-01T00:01:00Z",
  });
});

test("a driver that its kubelet stops at a deadline is judged by its exit, which may be reported after the phase", () => {
  const stopped = (state: object) =>
    tracked({
      phase: "Failed",
      reason: "DeadlineExceeded",
      containerStatuses: [{ name: "spark-kubernetes-driver", state }],
    });
  expect(outcome(step("RUNNING", { driver: stopped({ running: {} }) }))).toBe("record RUNNING");
  expect(outcome(step("RUNNING", { driver: stopped({ terminated: { exitCode: 0 } }) }))).toBe("record SUCCEEDING");
  expect(outcome(step("SUBMITTED", { driver: stopped({ waiting: {} }) }))).toBe("record FAILING");
});

test("a blocked driver's reason is recorded, and fails the run at its start deadline", () => {
  const driver = tracked({
    phase: "Pending",
    containerStatuses: [{ state: { waiting: { reason: "ErrImagePull", message: "no tag" } } }],
  });
  expect(step("SUBMITTED", { driver, spec: { startDeadlineSeconds: 90 } })).toMatchObject({
    status: { applicationState: { state: "SUBMITTED", errorMessage: "ErrImagePull: no tag" } },
    wakeAt: at(90),
  });
  expect(outcome(step("SUBMITTED", { driver, spec: { startDeadlineSeconds: 60 } }))).toBe("record FAILING");
});

describe("back-off", () => {
  const due = (policy: any, status: any) =>
    nextAttemptTime(policy, { applicationState: { state: "FAILING" }, ...endedAtStart, ...status });

  test.each([
    [10, 3, 30],
    [10, 1000, 300],
    [900, 4, 900],
  ])("with an interval of %i s, failure %i waits %i s", (onFailureRetryInterval, consecutiveFailures, seconds) =>
    expect(due({ type: "Always", onFailureRetryInterval }, { consecutiveFailures })).toBe(at(seconds)),
  );

  test("starts again after ten healthy minutes", () => {
    const failuresAfter = (seconds: number) =>
      step("RUNNING", { driver: tracked(exited(1)), status: { consecutiveFailures: 7 }, seconds }).status
        .consecutiveFailures;
    expect([failuresAfter(599), failuresAfter(600)]).toEqual([8, 1]);
  });

  test("applies under Always to a program that succeeds at once, and not to one that ran for a minute", () => {
    const dueAfter = (seconds: number) => {
      const ended = { driver: tracked(exited(0)), spec: always, status: { consecutiveFailures: 3 }, seconds };
      return nextAttemptTime({ type: "Always" }, step("RUNNING", ended).status);
    };
    expect([dueAfter(2), dueAfter(60)]).toEqual([at(2 + 4 * 5), 0]);
  });

  test("N retries allow N + 1 runs", () =>
    holds(
      fc.property(fc.nat(20), fc.integer({ min: 1, max: 22 }), (onFailureRetries, executionAttempts) => {
        const isRetried = due({ type: "OnFailure", onFailureRetries }, { executionAttempts }) !== undefined;
        expect(isRetried).toBe(executionAttempts < onFailureRetries + 1);
      }),
    ));
});
