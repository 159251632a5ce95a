// Reads cron fields as robfig/cron 3.0.1 does, which is Kubeflow's parser, and spells them out for croner, which finds
// the times. A field that robfig/cron refuses goes to croner as it is, so 7 for Sunday and L for the last day also work.

interface Field {
  readonly min: number;
  readonly max: number;
  /** The names of the values, from `min` on. */
  readonly names?: readonly string[];
}

const FIELDS: readonly Field[] = [
  { min: 0, max: 59 },
  { min: 0, max: 23 },
  { min: 1, max: 31 },
  { min: 1, max: 12, names: "jan feb mar apr may jun jul aug sep oct nov dec".split(" ") },
  { min: 0, max: 6, names: "sun mon tue wed thu fri sat".split(" ") },
];
const DAY_OF_MONTH = 2;
const DAY_OF_WEEK = 4;

/** One item of a list. As in robfig/cron, whatever a hyphen joins to a wildcard is ignored. */
const ITEM =
  /^(?:(?<wildcard>[*?])(?:-[^/]*)?|(?<first>\+?\d+|[a-z]+)(?:-(?<last>\+?\d+|[a-z]+))?)(?:\/(?<step>\+?\d+))?$/;

interface Selection {
  readonly values: readonly number[];
  /** A day field with a wildcard leaves the choice of days to the other one. With none, either field may match. */
  readonly isWildcard: boolean;
}

/** Returns five fields that croner reads as robfig/cron reads the given ones. */
export function spellOut(fields: readonly string[]): string[] {
  const spelt = fields.map((text, index) => spellOutField(text, FIELDS[index]!));
  // A day field of commas alone matches no day, which leaves the days to the other field, unless that is a wildcard.
  const days = [spelt[DAY_OF_MONTH], spelt[DAY_OF_WEEK]].filter((text) => text !== ",");
  const hasDays = days.length > 0 && !days.includes("*");
  return spelt.map((text, index) => (text === "," && hasDays && isDayField(index) ? "*" : text));
}

const isDayField = (index: number): boolean => index === DAY_OF_MONTH || index === DAY_OF_WEEK;

function spellOutField(text: string, field: Field): string {
  const selection = readField(text, field);
  if (!selection || /^\d+$/.test(text)) return text.replaceAll("?", "*");
  if (selection.isWildcard) return "*";
  const { values } = selection;
  // Croner gives a plain minute and hour one tick on the day when the clocks change. A range avoids that rule.
  return values.length === 1 ? `${values[0]}-${values[0]}` : values.join(",") || ",";
}

function readField(text: string, field: Field): Selection | undefined {
  const items = text.toLowerCase().split(",").filter(Boolean);
  const read = items.flatMap((item) => readItem(item, field) ?? []);
  if (read.length < items.length) return undefined;
  return {
    values: [...new Set(read.flatMap(({ values }) => values))],
    isWildcard: read.some(({ isWildcard }) => isWildcard),
  };
}

function readItem(item: string, field: Field): Selection | undefined {
  const groups = ITEM.exec(item)?.groups;
  if (!groups) return undefined;
  const { from, to } = boundsOf(groups, field);
  const step = Number(groups.step ?? 1);
  if (!(field.min <= from && from <= to && to <= field.max && step > 0)) return undefined;
  return {
    values: Array.from({ length: Math.floor((to - from) / step) + 1 }, (_, index) => from + index * step),
    isWildcard: groups.wildcard !== undefined && step === 1,
  };
}

function boundsOf(
  { first, last, step }: Record<string, string | undefined>,
  field: Field,
): { from: number; to: number } {
  const { min, max, names = [] } = field;
  if (first === undefined) return { from: min, to: max };
  const valueOf = (text: string): number => (names.includes(text) ? min + names.indexOf(text) : Number(text));
  if (last !== undefined) return { from: valueOf(first), to: valueOf(last) };
  return { from: valueOf(first), to: step === undefined ? valueOf(first) : max };
}

/**
 * Returns whether the fields have a form that operators before 0.3.0 gave other days. Those saw a wildcard only in a
 * bare `*` or `?` that came first, took a leading `+` in the day of the week for "and", and ended `0-SUN` on Saturday.
 */
export function hadOtherDays(fields: readonly string[]): boolean {
  const [ofMonth, ofWeek] = [DAY_OF_MONTH, DAY_OF_WEEK].map((index) => {
    const text = fields[index]!;
    const field = FIELDS[index]!;
    const selection = readField(text, field);
    return {
      text,
      isRead: selection !== undefined,
      isEveryDay: selection?.values.length === field.max - field.min + 1,
      wasMissed: selection?.isWildcard === true && !/^[*?](,|$)/.test(text),
    };
  });
  if (ofMonth!.wasMissed && !ofWeek!.isEveryDay) return true;
  if (ofWeek!.wasMissed && !ofMonth!.isEveryDay) return true;
  const hadAnd = ofWeek!.text.startsWith("+") && !/^[*?](,|$)/.test(ofMonth!.text);
  return ofWeek!.isRead && (hadAnd || /(^|,)0+-sun/i.test(ofWeek!.text));
}
