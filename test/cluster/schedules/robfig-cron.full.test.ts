// Compares our ticks with those of the real robfig/cron, which is Kubeflow's parser.
import fc from "fast-check";
import { execFileSync } from "node:child_process";
import { InvalidInput } from "../../../operator/api/invalid-input";
import { inZone, parseTimetable } from "../../../operator/core/schedule/timetable";

const SEED = 20_261_231;
const COUNT = 12;
const DAY = 86_400;
const seconds = (time: string) => Date.parse(time) / 1000;

interface Query {
  schedule: string;
  timeZone: string;
  from: number;
}

function theirs(queries: Query[]): (number[] | null)[] {
  const input = JSON.stringify(queries.map((query) => ({ ...query, count: COUNT })));
  return JSON.parse(execFileSync(process.env.ROBFIG_CRON!, { input, encoding: "utf8", maxBuffer: 2 ** 26 }));
}

/** A schedule that has no tick at all is refused here, whereas Kubeflow accepts it and never runs it. */
function ours({ from, ...spec }: Query): number[] {
  try {
    const timetable = parseTimetable(spec);
    let time = from * 1000;
    return Array.from({ length: COUNT }, () => (time = timetable.after(time)) / 1000);
  } catch (error) {
    if (!(error instanceof InvalidInput)) throw error;
    return [];
  }
}

function field(min: number, max: number, names = "") {
  const named = names.split(" ").flatMap((name) => (name ? [name, name.toUpperCase()] : []));
  const number = fc.integer({ min, max });
  const spell = (value: number, style: number) =>
    [named[2 * (value - min)], named[2 * (value - min) + 1], `0${value}`, `+${value}`][style] ?? String(value);
  const style = fc.nat(9);
  const single = fc.tuple(number, style).map(([value, how]) => spell(value, how));
  const range = fc
    .tuple(number, number, style, style)
    .map(([one, other, how, howElse]) => `${spell(Math.min(one, other), how)}-${spell(Math.max(one, other), howElse)}`);
  const wildcard = fc.constantFrom("*", "*", "*", "?", "*-5");
  const step = fc.oneof(fc.constantFrom(1, 1, 2, 90), fc.integer({ min: 1, max }));
  const stepped = fc.tuple(fc.oneof(wildcard, single, range), step).map((parts) => parts.join("/"));
  const item = fc.oneof(wildcard, single, range, stepped);
  const list = fc.array(fc.oneof(item, single, range, fc.constant("")), { minLength: 2, maxLength: 3 });
  return fc.oneof(
    wildcard,
    item,
    item,
    list.map((items) => items.join(",")),
  );
}

const fields = fc
  .tuple(
    field(0, 59),
    field(0, 23),
    field(1, 31),
    fc.oneof(fc.constant("*"), field(1, 12, "jan feb mar apr may jun jul aug sep oct nov dec")),
    field(0, 6, "sun mon tue wed thu fri sat"),
    fc.constantFrom(" ", " ", "  ", "\t"),
  )
  .map((parts) => parts.slice(0, 5).join(parts[5]));
const descriptor = fc.constantFrom("@yearly", "@annually", "@monthly", "@weekly", "@daily", "@midnight", "@hourly");
const term = fc
  .tuple(
    fc.constantFrom("1", "90", "1500", "4.35", ".5", "2.", "0"),
    fc.constantFrom(..."h m s ms us µs μs ns".split(" ")),
  )
  .map((parts) => parts.join(""));
const interval = fc
  .tuple(fc.constantFrom("", "", "", "+", "-"), fc.array(term, { minLength: 1, maxLength: 3 }))
  .map(([sign, terms]) => `@every ${sign}${terms.join("")}`);
const expression = fc.oneof({ arbitrary: fields, weight: 12 }, descriptor, interval);

/** Each zone, with the moments at which its clocks change in 2027. */
const ZONES: Record<string, string[]> = {
  UTC: ["2027-01-01T00:00Z", "2028-02-29T00:00Z"],
  Local: ["2027-06-01T00:00Z"],
  "Asia/Kathmandu": ["2027-12-31T18:15Z"],
  "Europe/Paris": ["2027-03-28T01:00Z", "2027-10-31T01:00Z"],
  "Europe/London": ["2027-03-28T01:00Z", "2027-10-31T01:00Z"],
  "America/New_York": ["2027-03-14T07:00Z", "2027-11-07T06:00Z"],
  "America/St_Johns": ["2027-03-14T05:30Z", "2027-11-07T04:30Z"],
  "Australia/Sydney": ["2027-04-03T16:00Z", "2027-10-02T16:00Z"],
};
const start = fc
  .constantFrom(...Object.entries(ZONES).flatMap(([zone, changes]) => changes.map((change) => ({ zone, change }))))
  .chain(({ zone, change }) =>
    fc.oneof(fc.nat(7200), fc.nat(DAY), fc.nat(40 * DAY)).map((lead) => ({ zone, from: seconds(change) - lead })),
  );
const query = fc
  .tuple(expression, start, fc.constantFrom("", "", "CRON_TZ=", "TZ="))
  .map(([text, { zone, from }, prefix]) =>
    prefix
      ? { schedule: `${prefix}${zone} ${text}`, timeZone: "Asia/Tokyo", from }
      : { schedule: text, timeZone: zone, from },
  );

/** One time of day in the hours that these zones skip or repeat, where we differ on purpose. See the next test. */
const isFixedNightTime = ({ schedule }: Query) => /^(\S*TZ=\S+ )?\d+\s+0*[12]\s/.test(schedule);

test("2,000 generated expressions have the same ticks", async () => {
  const queries = await fc.sample(
    query.filter((it) => !isFixedNightTime(it)),
    { seed: SEED, numRuns: 2000, unbiased: true },
  );
  const answers = theirs(queries);
  expect(answers.filter((ticks) => ticks === null)).toEqual([]);
  expect(answers.filter((ticks) => ticks!.length === COUNT).length).toBeGreaterThan(1900);
  const differences = queries
    .map((it, index) => ({ ...it, theirs: answers[index]!, ours: ours(it) }))
    .filter((it) => String(it.theirs) !== String(it.ours));
  expect(differences.slice(0, 3)).toEqual([]);
});

test("one fixed time of day differs only where robfig/cron loses or doubles the day's tick", () => {
  const queries = ["2027-03-25T00:00Z", "2027-10-25T00:00Z"].map((from) => ({
    schedule: "30 2 * * *",
    timeZone: "Europe/Paris",
    from: seconds(from),
  }));
  const only = (ticks: number[], others: number[]) =>
    ticks
      .filter((tick) => tick <= others.at(-1)! && !others.includes(tick))
      .map((tick) => inZone(tick * 1000, "Europe/Paris"));
  expect(
    theirs(queries).map((ticks, index) => ({
      onlyOurs: only(ours(queries[index]), ticks!),
      onlyTheirs: only(ticks!, ours(queries[index])),
    })),
  ).toEqual([
    { onlyOurs: ["2027-03-28T03:00:00+02:00"], onlyTheirs: [] },
    { onlyOurs: [], onlyTheirs: ["2027-10-31T02:30:00+01:00"] },
  ]);
});

test.each([
  // When midnight is skipped, robfig/cron does not notice that the day has changed.
  ["0 5 * * SAT", "America/Santiago", "2027-09-04T09:00Z", "2027-09-05T05:00:00-03:00", "2027-09-11T05:00:00-03:00"],
  // After a change of half an hour, it looks at each hour from its 30th minute on.
  ["0 5 * * *", "Australia/Lord_Howe", "2027-10-02T12:00Z", "2027-10-04T05:00:00+11:00", "2027-10-03T05:00:00+11:00"],
])("%s in %s keeps to the expression where robfig/cron does not", (schedule, timeZone, from, wrong, right) => {
  const asked = { schedule, timeZone, from: seconds(from) };
  expect([theirs([asked])[0]![0], ours(asked)[0]].map((tick) => inZone(tick * 1000, timeZone))).toEqual([wrong, right]);
});
