import fc from "fast-check";
import { checkOf, skipped, type Target } from "../../../cli/status/check";
import { essentialRules, missingRights } from "../../../cli/status/essential-rights";
import { formatText, healthOf } from "../../../cli/status/report";
import { buildSparkAccount, jobNamespaceRules, portalRules } from "../../../operator/core/rbac";
import { settingsFor } from "../../support/config";
import { holds } from "../../support/property";

const operator: Target = { scope: "install", topic: "operator", subject: "home/operator" };
const job: Target = { scope: "jobs", topic: "application", subject: "etl/a" };
const stuck = (cause = "stuck", subject = job.subject) =>
  checkOf({ ...job, subject }, { reason: "ApplicationStuck", cause, remedy: "wait" });
const fine = checkOf(operator, "fine");
const crds = checkOf({ ...operator, topic: "CRDs" }, "served");

test.each([
  [[fine, skipped(job, "Forbidden", "")], "healthy", "healthy"],
  [[fine, stuck()], "unhealthy", "healthy"],
  [[fine, skipped(operator, "Unknown", "")], "unknown", "unknown"],
  [[stuck(), skipped(operator, "Unknown", "")], "unhealthy", "unknown"],
  [[crds, skipped(operator, "Forbidden", "")], "unknown", "unknown"],
  [[crds, checkOf(job, "fine")], "healthy", "unknown"],
])("the health of the checks in case %# depends on --fail-on", (checks, any, install) => {
  expect([healthOf(checks, "any"), healthOf(checks, "install")]).toEqual([any, install]);
});

test("a user's text cannot move the cursor, turn the line round or add a line", () => {
  const piece = fc.oneof(fc.string({ unit: "binary" }), fc.constantFrom("\x1b[2J", "\r\n", "\x9b", "\u202e", "\u2028"));
  holds(
    fc.property(fc.array(piece), (pieces) => {
      const lines = formatText([stuck(pieces.join(""))], "unhealthy").split("\n");
      expect(lines).toHaveLength(5);
      expect(lines.join("")).not.toMatch(/[\p{Cc}\u202e\u2028]/u);
    }),
  );
});

test("a password in a cause is masked", () => {
  expect(stuck("cannot reach https://ann:hunter2@example.com/x").cause).not.toContain("hunter2");
});

test("checks with one cause share a line, and a flood of faults is cut short but counted", () => {
  const many = (causeOf: (index: number) => string) =>
    Array.from({ length: 1000 }, (_, index) => stuck(causeOf(index), `etl/${index}`));
  expect(
    formatText(
      many(() => "same"),
      "unhealthy",
    ),
  ).toContain("etl/0, etl/1, etl/2 and 997 more: same");
  const text = formatText(many(String), "unhealthy");
  expect(text).toContain("980 more, which --output json lists");
  expect(text).toContain("Not healthy: no fault found in the install, 1000 faults in users' jobs");
});

test("an install with every feature off still has the rights that status expects", () => {
  const off = { runRecords: false, webhook: { enabled: false }, crds: { groupPrefix: "a" } };
  const settings = settingsFor(off);
  const needed = essentialRules(settings);
  expect(missingRights(jobNamespaceRules(settings), needed.operator)).toEqual([]);
  expect(missingRights(portalRules(settings), needed.portal)).toEqual([]);
  expect(missingRights(buildSparkAccount("n", settings.sparkAccount, settings).role.rules, needed.spark)).toEqual([]);
  expect(missingRights([{ apiGroups: ["*"], resources: ["pods"], verbs: ["*"] }], needed.spark)).toEqual([
    "get, list, create, delete configmaps",
  ]);
});
