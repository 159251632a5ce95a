import { FORMATS } from "../../../cli/usage/formats";
import { sumsOf } from "../../../operator/core/totals";

const period = { from: "2026-03-01", to: "2026-03-31", namespaces: "all", warnings: [] } as const;
const output = (by: any, rows: any[]) => ({ ...period, by, rows, totals: sumsOf(rows) });
const amounts = { coreHours: 1.5, memoryGiBHours: 1 / 3 };

test.each([
  ...["team-1", "marketing", "e5", "nightly.v2", "truest"].map((name) => [name, name]),
  ...["1e5", "007", "2024-01", "1-2", "TRUE", "mar-1", "sept2", "-1"].map((name) => [name, `'${name}`]),
  ['=HYPERLINK("a","b")', `"'=HYPERLINK(""a"",""b"")"`],
  ["a;=1", '"a;=1"'],
  ["", ""],
])("the name %j is the CSV cell %s", (schedule, cell) => {
  expect(FORMATS.csv(output(["day", "schedule"], [{ day: "2026-03-01", schedule, ...amounts }]))).toBe(
    `day,schedule,coreHours,memoryGiBHours,cost,currency\n2026-03-01,${cell},1.5,0.333333,,\n`,
  );
});

test("a table has a total for each currency, and marks the usage that has no price", () => {
  const rows = [
    { namespace: "a", schedule: "", ...amounts },
    { namespace: "a", schedule: "", ...amounts, cost: 12, currency: "EUR" },
    { namespace: "b", schedule: "x\u001b[2J", ...amounts, cost: 0.001, currency: "EUR" },
  ];
  expect(FORMATS.table(output(["namespace", "schedule"], rows)).split("\n")).toEqual([
    "From 2026-03-01 to 2026-03-31 (UTC)",
    "NAMESPACE   SCHEDULE   CORE-HOURS   GIB-HOURS        COST",
    "a           <none>           1.50        0.33    no rates",
    "a           <none>           1.50        0.33   12.00 EUR",
    "b           x?[2J            1.50        0.33   <0.01 EUR",
    "TOTAL                        1.50        0.33    no rates",
    "TOTAL                        3.00        0.67   12.00 EUR",
    "",
  ]);
});
