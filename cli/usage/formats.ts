import type { Dimension, Period, ReportRow } from "../../operator/core/totals";

export interface Output extends Period {
  /** The namespaces that were read. */
  readonly namespaces: readonly string[] | "all";
  readonly by: readonly Dimension[];
  readonly warnings: readonly string[];
  readonly rows: readonly ReportRow[];
  /** One for each currency, and one for the usage that has no price. */
  readonly totals: readonly ReportRow[];
}

const MONTH =
  "jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?|oct(ober)?|(nov|dec)(ember)?";
/** A spreadsheet would take these for a formula, a number, a truth value or a date, even in quotes. */
const NOT_TEXT = new RegExp(`^([^a-z]|(true|false)$|(${MONTH})[-. ]?\\d)`, "i");

const rounded = (value: number): number => Number(value.toFixed(6));

function csvText(text = ""): string {
  const safe = NOT_TEXT.test(text) ? `'${text}` : text;
  return /^[\w'.-]*$/.test(safe) ? safe : `"${safe.replaceAll('"', '""')}"`;
}

function csv({ by, rows }: Output): string {
  const lines = rows.map((row) => [
    ...by.map((each) => (each === "day" || each === "month" ? row[each] : csvText(row[each]))),
    ...[row.coreHours, row.memoryGiBHours, row.cost].map((value) => (value === undefined ? "" : rounded(value))),
    csvText(row.currency),
  ]);
  const header = [...by, "coreHours", "memoryGiBHours", "cost", "currency"];
  return [header, ...lines].map((cells) => `${cells.join()}\n`).join("");
}

function json(output: Output): string {
  return `${JSON.stringify(output, (_, value: unknown) => (typeof value === "number" ? rounded(value) : value), 2)}\n`;
}

const amount = (value: number): string => (value > 0 && value < 0.005 ? "<0.01" : value.toFixed(2));

function table({ from, to, by, rows, totals }: Output): string {
  if (rows.length === 0) return `No usage from ${from} to ${to}\n`;
  const hasCost = totals.some(({ currency }) => currency);
  const cells = (names: string[], { coreHours, memoryGiBHours, cost, currency }: ReportRow): string[] =>
    [
      ...names,
      amount(coreHours),
      amount(memoryGiBHours),
      ...(hasCost ? [cost === undefined ? "no rates" : `${amount(cost)} ${currency}`] : []),
    ].map((cell) => cell.replace(/\p{C}/gu, "?"));
  const namesOf = (row: ReportRow): string[] => by.map((each) => row[each] || "<none>");
  const totalNames = by.map((_, index) => (index === 0 ? "TOTAL" : ""));
  const header = [...by.map((each) => each.toUpperCase()), "CORE-HOURS", "GIB-HOURS", ...(hasCost ? ["COST"] : [])];
  const lines = [
    header,
    ...rows.map((row) => cells(namesOf(row), row)),
    ...totals.map((row) => cells(totalNames, row)),
  ];
  const widths = header.map((_, column) => lines.reduce((most, line) => Math.max(most, line[column]!.length), 0));
  const padded = (cell: string, column: number): string =>
    column < by.length ? cell.padEnd(widths[column]!) : cell.padStart(widths[column]!);
  return `From ${from} to ${to} (UTC)\n${lines.map((line) => `${line.map(padded).join("   ")}\n`).join("")}`;
}

export const FORMATS = { table, csv, json };
