import { readFileSync } from "node:fs";
import { parse } from "yaml";
import { FAULT_REASONS } from "../../../operator/core/health";

const rules: any[] = parse(readFileSync("monitoring/alerts.yaml", "utf8")).groups[0].rules;
const rows = readFileSync("docs/status.md", "utf8").matchAll(/^\| `(\w+)` .*\| `(Spark\w+)` +\|$/gm);
const alertOf = Object.fromEntries([...rows].map(([, reason, alert]) => [reason, alert]));

test("the manual names an alert for each kind of fault, and promtool's test sees that alert fire", () => {
  expect(Object.keys(alertOf)).toEqual(FAULT_REASONS);
  const expectations = readFileSync("test/cluster/records/alerts.test.yaml", "utf8");
  for (const alert of Object.values(alertOf)) expect(expectations).toContain(`{alertname="${alert}"}', value: `);
});

test("an alert that selects a reason is the one that the manual names for it", () => {
  const selected = rules.flatMap(({ alert, expr }) =>
    (/reason=~?"([^"]+)"/.exec(expr)?.[1]!.split("|") ?? []).map((reason) => [reason, alert]),
  );
  expect(selected.length).toBeGreaterThan(5);
  expect(alertOf).toMatchObject(Object.fromEntries(selected));
});
