import fc from "fast-check";
import { checkSchedule } from "../../../../operator/core/schedule/check";
import { runName } from "../../../../operator/core/schedule/runs";
import { parseTimetable } from "../../../../operator/core/schedule/timetable";
import { historyOf, planTick } from "../../../../operator/controllers/schedule/decide";
import { example } from "../../../support/applications";
import { settingsFor } from "../../../support/config";
import { holds } from "../../../support/property";

const at = (time: string) => Date.parse(`2027-${time}Z`);

function ticks(schedule: string, timeZone: string | undefined, from: string, count: number) {
  const timetable = parseTimetable({ schedule, timeZone });
  let time = at(from);
  return Array.from({ length: count }, () => new Date((time = timetable.after(time))).toISOString().slice(5, 16));
}

test.each([
  ["*/15 * * * *", undefined, ["01-01T10:15", "01-01T10:30"]],
  ["5/20 * ? * *", undefined, ["01-01T10:25", "01-01T10:45"]],
  [" 0  9 * jan MON-tue\r\n", undefined, ["01-04T09:00", "01-05T09:00"]],
  ["0 0 2 * 0", undefined, ["01-02T00:00", "01-03T00:00"]],
  ["@daily", "Local", ["01-02T00:00", "01-03T00:00"]],
  ["@weekly", undefined, ["01-03T00:00", "01-10T00:00"]],
  ["@every 1h30m", undefined, ["01-01T11:37", "01-01T13:07"]],
  ["0 9 * * *", "Asia/Tokyo", ["01-02T00:00", "01-03T00:00"]],
  ["CRON_TZ=America/New_York 0 9 * * *", "Asia/Tokyo", ["01-01T14:00", "01-02T14:00"]],
  ["TZ=UTC @hourly", undefined, ["01-01T11:00", "01-01T12:00"]],
])("%j in %s", (schedule, zone, expected) => expect(ticks(schedule, zone, "01-01T10:07:00", 2)).toEqual(expected));

test("a daily run happens once on the days when clocks skip or repeat its time", () => {
  expect(ticks("30 2 * * *", "Europe/Paris", "03-27T12:00:00", 2)).toEqual(["03-28T01:00", "03-29T00:30"]);
  expect(ticks("30 2 * * *", "Europe/Paris", "10-30T12:00:00", 2).map((time) => time.slice(0, 5))).toEqual([
    "10-31",
    "11-01",
  ]);
});

test("from any moment around a change of clocks, the next tick lies ahead, and no local time comes twice", () =>
  holds(
    fc.property(
      fc.constantFrom(at("03-28T00:00:00"), at("10-30T23:30:00")),
      fc.nat(4 * 3600),
      fc.constantFrom("*/10 * * * *", "30 2 * * *"),
      (start, seconds, schedule) => {
        const timetable = parseTimetable({ schedule, timeZone: "Europe/Paris" });
        const first = timetable.after(start + seconds * 1000);
        expect(first).toBeGreaterThan(start + seconds * 1000);
        expect(timetable.after(first) - first).toBeGreaterThanOrEqual(
          schedule.startsWith("30") ? 22 * 3_600_000 : 600_000,
        );
      },
    ),
  ));

test.each([
  [{ schedule: "0 0 0 * * *" }, "write five cron fields"],
  [{ schedule: "61 * * * *" }, 'spec.schedule: "61 * * * *" is not a schedule'],
  [{ schedule: "0 0 31 2 *" }, "never comes"],
  [{ schedule: "@every 1d" }, "in h, m and s"],
  [{ schedule: "" }, "is not a schedule"],
  [{ timeZone: "Mars/Olympus" }, 'spec.timeZone: "Mars/Olympus" is not a time zone'],
  [{ template: { ...example("pi").spec, mode: "client" } }, 'spec.template.mode: "client"'],
])("%j is refused", (spec, message) => {
  const check = () =>
    checkSchedule(
      { name: "s", namespace: "jobs", uid: "1" },
      { schedule: "@daily", template: example("pi").spec, ...spec },
      settingsFor(),
    );
  expect(check).toThrow(message);
});

test("a run's name is valid whatever the schedule's, and differs from tick to tick", () => {
  const names = [0, 1000].map((offset) => runName("s".repeat(63), at("01-01T00:00:00") + offset));
  for (const name of names) expect(name).toMatch(/^[a-z][-a-z0-9]{62}$/);
  expect(names[0]).not.toBe(names[1]);
});

describe("a reconcile", () => {
  const DUE = at("01-01T10:00:00");
  const timetable = parseTimetable({ schedule: "@every 1m" });
  const run = (name: string, state: string): any => ({
    metadata: { name, creationTimestamp: name },
    status: { applicationState: { state } },
  });
  const plan = (seconds: number, { spec = {}, status = {}, runs = [] }: any = {}) =>
    planTick({
      metadata: { name: "s" } as any,
      spec,
      status: { nextRun: new Date(DUE).toISOString(), ...status },
      runs,
      timetable,
      now: DUE + seconds * 1000,
    });
  const runs = [run("a", "RUNNING"), run("b", "COMPLETED")];

  test("starts nothing early, or while suspended", () => {
    expect(plan(-1)).toEqual({ replace: [], skips: [], nextRun: DUE });
    expect(plan(500, { spec: { suspend: true } })).toEqual({ replace: [], skips: [], nextRun: DUE });
  });

  test("an unset policy allows, Forbid skips, and Replace stops what is unfinished", () => {
    expect(plan(2, { runs })).toEqual({ start: DUE, replace: [], skips: [], nextRun: DUE + 60_000 });
    expect(plan(2, { runs, spec: { concurrencyPolicy: "Forbid" } })).toEqual({
      replace: [],
      skips: [expect.stringContaining("a has not finished")],
      nextRun: DUE + 60_000,
    });
    expect(plan(2, { runs, spec: { concurrencyPolicy: "Replace" } })).toMatchObject({ start: DUE, replace: [runs[0]] });
  });

  test("a tick whose run Kubeflow began, and did not record, starts no second one", () => {
    const begun = [{ metadata: { name: "s-1798797601000000000", creationTimestamp: "2027-01-01T10:00:01Z" } }];
    expect(plan(9, { runs: begun })).toEqual({ replace: [], skips: [], nextRun: DUE + 60_000 });
    expect(plan(9, { runs: begun, status: { observedSchedule: timetable.id } }).start).toBe(DUE);
  });

  test("downtime gives one run, and an event for each other tick, up to a limit", () => {
    expect(plan(190)).toMatchObject({ start: DUE, skips: { length: 3 }, nextRun: DUE + 240_000 });
    expect(plan(1e7).skips).toHaveLength(101);
  });

  test("a run that a crash left unrecorded is recorded, and never replaced", () =>
    expect(plan(190, { runs: [run(runName("s", DUE), "RUNNING")], spec: { concurrencyPolicy: "Replace" } })).toEqual({
      start: DUE,
      replace: [],
      skips: [],
      nextRun: DUE + 60_000,
    }));

  test("an edited schedule counts from now", () =>
    expect(plan(-86_400, { status: { observedSchedule: "@daily UTC" } }).nextRun).toBe(DUE - 86_400_000 + 60_000));

  test("history keeps the newest of each result, and every unfinished run", () => {
    const all = [
      run("1", "COMPLETED"),
      run("2", "FAILED"),
      run("3", "COMPLETED"),
      run("4", "FAILED"),
      run("0", "RUNNING"),
    ];
    expect(historyOf({ failedRunHistoryLimit: 2 } as any, all)).toEqual({
      pastSuccessfulRunNames: ["3"],
      pastFailedRunNames: ["4", "2"],
      expired: [all[0]],
    });
  });
});
