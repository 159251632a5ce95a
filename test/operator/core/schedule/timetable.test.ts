import fc from "fast-check";
import { checkSchedule } from "../../../../operator/core/schedule/check";
import { runName } from "../../../../operator/core/schedule/runs";
import { lastTickUntil, parseTimetable, timetableWithId } from "../../../../operator/core/schedule/timetable";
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
  ["0 6 */1 * MON", undefined, ["01-04T06:00", "01-11T06:00"]],
  ["0 6 */2 * MON", undefined, ["01-03T06:00", "01-04T06:00"]],
  ["0 6 15 * 1,?", undefined, ["01-15T06:00", "02-15T06:00"]],
  ["*/90 +6, * * *", undefined, ["01-02T06:00", "01-03T06:00"]],
  ["0 6 * * 7", undefined, ["01-03T06:00", "01-10T06:00"]],
  ["0 6 * * SAT-SUN", undefined, ["01-02T06:00", "01-03T06:00"]],
  ["0 6 L * *", undefined, ["01-31T06:00", "02-28T06:00"]],
  ["0 6 * * FRI#2", undefined, ["01-08T06:00", "02-12T06:00"]],
  ["@every 4.35h", undefined, ["01-01T14:28", "01-01T18:49"]],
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

test("any other schedule ticks in both of a repeated hour, and not in a skipped one", () => {
  expect(ticks("@hourly", "Europe/Paris", "10-30T23:30:00", 3)).toEqual(["10-31T00:00", "10-31T01:00", "10-31T02:00"]);
  expect(ticks("30 2,14 * * *", "Europe/Paris", "10-30T23:30:00", 2)).toEqual(["10-31T00:30", "10-31T01:30"]);
  expect(ticks("30 2,14 * * *", "Europe/Paris", "03-27T23:30:00", 1)).toEqual(["03-28T12:30"]);
});

test.each([
  ["0 6 */1 * MON", true],
  ["0 6 1 * ?/1", true],
  ["0 6 1,* * MON", true],
  ["0 6 1 * +1", true],
  ["0 6 * * 0-SUN", true],
  ["0 6 */1 * *", false],
  ["*/1 */1 * */1 MON", false],
  ["0 6 */2 * MON", false],
  ["0 6 1 * +MON", false],
])("%s had other ticks in 0.2.0: %s, and otherwise keeps its ID", (schedule, hasChanged) => {
  const { id, formerId } = parseTimetable({ schedule });
  expect([id === `${schedule} UTC`, formerId]).toEqual([!hasChanged, hasChanged ? `${schedule} UTC` : undefined]);
  expect(timetableWithId(id).after(0)).toBe(parseTimetable({ schedule }).after(0));
});

test("the last tick until a time is the one that stepping finds", () =>
  holds(
    fc.property(fc.constantFrom("@every 7h", "0,1 6 * * 1-5"), fc.nat(5 * 86_400_000), (schedule, elapsed) => {
      const timetable = parseTimetable({ schedule });
      const first = timetable.after(at("01-01T00:00:00"));
      let last = first;
      while (timetable.after(last) <= first + elapsed) last = timetable.after(last);
      expect(lastTickUntil(timetable, first, first + elapsed)).toBe(last);
    }),
  ));

test("from any moment around a change of clocks, the next tick lies ahead, and a daily one does not come twice", () =>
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

test.each([
  ["@every -5m", true],
  ["@every 500ms", true],
  ["@every 1s", false],
  ["* * * * *", false],
])("%s gets a warning that it means every second: %s", (schedule, isWarned) => {
  const spec = { schedule, template: example("pi").spec };
  const { warnings } = checkSchedule({ name: "s", namespace: "jobs", uid: "1" }, spec, settingsFor());
  expect(warnings.some(({ path }) => path === "spec.schedule")).toBe(isWarned);
});

test("a run's name is valid whatever the schedule's, and differs from tick to tick", () => {
  const names = [0, 1000].map((offset) => runName("s".repeat(63), at("01-01T00:00:00") + offset));
  for (const name of names) expect(name).toMatch(/^[a-z][-a-z0-9]{62}$/);
  expect(names[0]).not.toBe(names[1]);
});
