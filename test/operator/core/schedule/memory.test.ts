import fc from "fast-check";
import { MEMORY_ANNOTATION, memorySchema } from "../../../../operator/api/scheduled-application/memory";
import { historyOfTick, recall, withEnd, withUnknown } from "../../../../operator/core/schedule/memory";
import { parseTimetable } from "../../../../operator/core/schedule/timetable";
import { holds } from "../../../support/property";

const HOUR = 3_600_000;
const START = Date.parse("2027-03-01T00:00:00Z");
const hour = (count: number) => START + count * HOUR;
const time = (count: number) => new Date(hour(count)).toISOString();
const every = (hours: number) => parseTimetable({ schedule: `@every ${hours}h` });
const scheduleOf = (memory?: unknown, metadata = {}, status?: object): any => ({
  metadata: {
    ...{ name: "s", uid: "1", creationTimestamp: time(0), ...metadata },
    annotations: { [MEMORY_ANNOTATION]: typeof memory === "string" ? memory : JSON.stringify(memory) },
  },
  status,
});
const EMPTY = recall(scheduleOf(), START);
const histories = (memory, ...hours: number[]) => hours.map((count) => historyOfTick(memory, hour(count)));

test("a year of weekdays that completed takes one period, across changes of the clocks", () => {
  const timetable = parseTimetable({ schedule: "0 6 * * MON-FRI", timeZone: "Europe/Paris" });
  let memory = EMPTY;
  for (let tick = timetable.after(START); tick < hour(365 * 24); tick = timetable.after(tick))
    memory = withEnd(memory, timetable, tick, "COMPLETED");
  expect(Object.values(memory.completed).flat()).toHaveLength(1);
  // After an edit to an hourly schedule, the hours between those ticks have not run.
  expect(histories(memory, 29, 30, 5 * 24 + 5)).toEqual(["completed", "not completed", "not completed"]);
});

test("whatever ends in whatever order, the memory stays small, and is unsure rather than wrong", () => {
  const end = fc.record({
    hours: fc.oneof(fc.constant(1), fc.integer({ min: 1, max: 8 })),
    index: fc.nat(300),
    state: fc.constantFrom("COMPLETED", "COMPLETED", "FAILED"),
  });
  return holds(
    fc.property(fc.array(end, { maxLength: 250, size: "max" }), (ends) => {
      let memory = EMPTY;
      const completed = new Set<number>();
      for (const { hours, index, state } of ends) {
        const tick = hour(hours * index);
        // A completed tick does not start again.
        if (completed.has(tick)) continue;
        memory = withEnd(withUnknown(memory, [tick, tick]), every(hours), tick, state);
        if (state === "COMPLETED") completed.add(tick);
      }
      expect(JSON.stringify(memorySchema.parse(memory)).length).toBeLessThan(5000);
      const wrong = Array.from({ length: 300 }, (_, count) => hour(count)).filter(
        (tick) => historyOfTick(memory, tick) === (completed.has(tick) ? "not completed" : "completed"),
      );
      expect(wrong).toEqual([]);
    }),
  );
});

test("beyond 100 stretches of completed ticks, the oldest become unknown", () => {
  let memory = EMPTY;
  for (let count = 0; count <= 200; count += 2) memory = withEnd(memory, every(1), hour(count), "COMPLETED");
  expect(histories(memory, 0, 1, 2, 200)).toEqual(["unknown", "not completed", "completed", "completed"]);
});

describe("a schedule", () => {
  const memory = { ...withEnd(EMPTY, every(1), hour(1), "COMPLETED"), next: hour(3) };

  test("that is restored keeps its memory, and cannot know what happened after the backup", () =>
    expect(
      histories(recall(scheduleOf(memory, { uid: "2", creationTimestamp: time(5) }), hour(5)), 1, 2, 3, 5, 6),
    ).toEqual(["completed", "not completed", "unknown", "unknown", "not completed"]));

  test("that is copied under another name inherits nothing", () =>
    expect(recall(scheduleOf(memory, { name: "copy" }), START)).toEqual({ ...EMPTY, name: "copy" }));

  test.each([undefined, "{", '{"name":"s"}'])("with the memory %s cannot know about the time in which it ran", (text) =>
    expect(
      histories(recall(scheduleOf(text, {}, { lastRun: time(4), nextRun: time(5) }), hour(9)), -1, 1, 4, 5),
    ).toEqual(["not completed", "unknown", "unknown", "not completed"]),
  );

  test("that ran on request while suspended still knows that it missed its ticks", () =>
    expect(histories(recall(scheduleOf(memory, {}, { lastRun: time(8), nextRun: time(3) }), hour(9)), 3)).toEqual([
      "not completed",
    ]));
});
