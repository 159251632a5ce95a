import fc from "fast-check";
import { backfillStep, buildBackfillRun, ticksIn } from "../../../../operator/core/schedule/backfill";
import { buildRun } from "../../../../operator/core/schedule/runs";
import { inZone } from "../../../../operator/core/schedule/timetable";
import { holds } from "../../../support/property";

const NOW = Date.parse("2026-12-01T12:00:00Z");
const DAY_MS = 86_400_000;
const scheduleOf = (schedule: string, timeZone = "Europe/Paris", rest: any = {}): any => ({
  metadata: { name: "sales", namespace: "etl", uid: "1" },
  spec: { schedule, timeZone, template: { driver: {}, executor: {}, ...rest.template } },
  status: rest.status,
});
const times = (schedule: any, from: string, to: string) =>
  ticksIn(schedule, { from, to }, NOW).map((tick) => inZone(tick, schedule.spec.timeZone));

test("a skipped or repeated hour gives one tick, and a time bounds the range to the second", () => {
  const nightly = scheduleOf("30 2 * * *");
  expect(times(nightly, "2026-03-28", "2026-03-29").map((it) => it.slice(0, 10))).toEqual(["2026-03-28", "2026-03-29"]);
  expect(times(nightly, "2026-10-25", "2026-10-26")).toEqual([
    "2026-10-25T02:30:00+02:00",
    "2026-10-26T02:30:00+01:00",
  ]);
  expect(times(nightly, "2026-01-01T02:30+01:00", "2026-01-02T01:29:59Z")).toEqual(["2026-01-01T02:30:00+01:00"]);
});

test("a daily schedule has each day of a range once, in any zone", async () => {
  const zones = [
    "UTC",
    "Europe/Paris",
    "America/Santiago",
    "Pacific/Kiritimati",
    "Etc/GMT+12",
    "Australia/Lord_Howe",
    "Asia/Kathmandu",
    "America/Havana",
  ];
  const starts = fc.constantFrom("03-06", "03-27", "04-03", "09-04", "10-02", "10-23", "10-30");
  await holds(
    fc.property(
      fc.constantFrom(...zones),
      starts,
      fc.constantFrom("0 0", "30 0", "30 2", "59 23"),
      (zone, start, time) => {
        const days = [0, 1, 2, 3].map((index) =>
          new Date(Date.parse(`2026-${start}`) + index * DAY_MS).toISOString().slice(0, 10),
        );
        expect(times(scheduleOf(`${time} * * *`, zone), days[0], days[3]).map((it) => it.slice(0, 10))).toEqual(days);
      },
    ),
  );
});

test("an interval counts back from its next tick, and today has only the ticks that have passed", () => {
  const status = { nextRun: "2026-12-01T14:10:00Z", observedSchedule: "@every 6h" };
  expect(times(scheduleOf("@every 6h", "UTC", { status }), "2026-12-01", "2026-12-01")).toEqual([
    "2026-12-01T02:10:00+00:00",
    "2026-12-01T08:10:00+00:00",
  ]);
});

test.each([
  ["@daily", "2026-03-02", "2026-03-01", '--to: "2026-03-01" is before --from'],
  ["* * * * *", "1999-01-01", "2026-03-01", "more than 1000 ticks"],
  ["@daily", "2026-03-01", "2026-12-02", "is in the future"],
  ["@daily", "2026-02-30", "2026-03-05", '--from: "2026-02-30" is not a date'],
  ["@daily", "2026-03-01T02:00", "2026-03-05", "is not a date or a time"],
  ["@daily", "yesterday", "2026-03-05", "is not a date"],
  ["@yearly", "2026-03-01", "2026-03-05", "leaves no past tick"],
  ["@every 1h", "2026-03-01", "2026-03-05", "until the operator has seen it"],
])("%s from %s to %s is refused", (schedule, from, to, message) =>
  expect(() => times(scheduleOf(schedule), from, to)).toThrow(message),
);

test("both roles get the tick's time in the schedule's zone, unless the template defines the variable", () => {
  const schedule = scheduleOf("@daily", "Asia/Tokyo", {
    template: { driver: { envVars: { SPARK_SCHEDULED_DATE: "own" } } },
  });
  const { spec } = buildRun(schedule, Date.parse("2026-03-01T15:00:00Z"), { zone: "Asia/Tokyo", now: NOW });
  const time = { name: "SPARK_SCHEDULED_TIME", value: "2026-03-02T00:00:00+09:00" };
  expect([spec.driver.env, spec.executor.env]).toEqual([
    [time],
    [time, { name: "SPARK_SCHEDULED_DATE", value: "2026-03-02" }],
  ]);
});

test("a template that always restarts cannot be backfilled", () =>
  expect(() =>
    buildBackfillRun(scheduleOf("@daily", "UTC", { template: { restartPolicy: { type: "Always" } } }), NOW),
  ).toThrow("never let a run finish"));

test("a run inherits no annotation, such as the schedule's memory or a result", () => {
  const schedule = scheduleOf("@daily");
  schedule.metadata.annotations = { "sparkoperator.k8s.io/memory": "{}", "sparkoperator.k8s.io/result": "{}" };
  for (const run of [buildRun(schedule, NOW, { zone: "UTC", now: NOW }), buildBackfillRun(schedule, NOW)])
    expect(JSON.stringify(run)).not.toMatch(/k8s.io\/(memory|result)/);
});

test.each([
  [undefined, "not completed", "start", "start"],
  [undefined, "completed", "completed", "start"],
  [undefined, "unknown", "unknown", "start"],
  ["RUNNING", "unknown", "wait", "wait"],
  ["COMPLETED", "completed", "wait", "start"],
  ["FAILED", "not completed", "wait", "start"],
] as const)("a tick with the run %s that is %s: %s, and with --rerun %s", (state, history, ...steps) => {
  const existing: any = state && {
    metadata: { ownerReferences: [{ uid: "1" }] },
    status: { applicationState: { state } },
  };
  expect([false, true].map((rerun) => backfillStep(scheduleOf("@daily"), { existing, history, rerun }))).toEqual(steps);
});
