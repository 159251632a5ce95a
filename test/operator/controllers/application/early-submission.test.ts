import { keepWaiting } from "../../../../operator/controllers/application/decide/early-submission";

const at = (seconds: number) => new Date(1_700_000_000_000 + seconds * 1000);

test("a wait ends at its limit, however long the application had gone unsubmitted before", () => {
  const earlier = {
    type: "Submitted",
    status: "False",
    reason: "Resuming",
    lastTransitionTime: "2020-01-01T00:00:00Z",
  };
  const application: any = { metadata: {}, spec: {}, status: { conditions: [earlier] } };
  const waiting = { ...application, status: keepWaiting(application, "missing", 180, at(0))!.status };
  expect(keepWaiting(waiting, "missing", 180, at(179))).toEqual({ status: waiting.status, requeueAfterMs: 1000 });
  expect(keepWaiting(waiting, "missing", 180, at(180))).toBeUndefined();
});
