import fc from "fast-check";
import { buildReport } from "../../../cli/preview/report";
import { holds } from "../../support/property";
import { reconfigured, result, textsOf } from "./previews";

const rule = (resource: string, ...verbs: string[]) => ({ apiGroups: [""], resources: [resource], verbs });
const role = (namespace: string, ...rules: object[]) => ({ metadata: { namespace, name: "spark" }, rules });
const binding = (namespace: string, ...subjects: object[]) => ({
  metadata: { namespace, name: "editors" },
  roleRef: { name: "editors" },
  subjects,
});
const diffOf = (resources: any[]) =>
  buildReport([result(resources)])
    .split("```")
    .filter((part) => part.startsWith("diff"))
    .flatMap((part) => part.split("\n").slice(1, -1));

test("a rule that is removed from a role in every namespace is one loss, and no gain", () => {
  const kept = [rule("secrets", "get", "create"), rule("pods", "list")];
  const bucket = { apiGroups: ["s3.example.com"], resources: ["s3buckets"], verbs: ["get", "list"] };
  const resources = ["etl", "ads", "web"].map((namespace) => ({
    kind: "Role",
    before: role(namespace, bucket, ...kept),
    after: role(namespace, ...kept),
  }));
  expect(textsOf(resources)).toEqual([
    "The role `spark` in `ads`, `etl`, `web` loses `get, list s3buckets.s3.example.com`.",
  ]);
  expect(diffOf(resources)).toEqual(["! Role spark in ads, etl, web", "-   rules: get, list s3buckets.s3.example.com"]);
});

test("a right that is no longer limited to named objects is a gain", () => {
  const before = role("etl", { ...rule("secrets", "get"), resourceNames: ["keys"] });
  expect(textsOf([{ kind: "Role", before, after: role("etl", rule("secrets", "get")) }])).toEqual([
    "The role `spark` in `etl` gains `get secrets`.",
    "The role `spark` in `etl` loses `get secrets named keys`.",
  ]);
});

test("the report names exactly the rights that differ, however the rules are grouped and ordered", () => {
  const some = (...values: string[]) => fc.shuffledSubarray(values, { minLength: 1 });
  const rules = fc.array(
    fc.record({ apiGroups: fc.constant([""]), resources: some("a", "b", "c"), verbs: some("get", "list", "delete") }),
    { maxLength: 4 },
  );
  const rightsOf = (list: { resources: string[]; verbs: string[] }[]) =>
    new Set(
      list.flatMap(({ resources, verbs }) => resources.flatMap((each) => verbs.map((verb) => `${verb} ${each}`))),
    );
  return holds(
    fc.property(rules, rules, (from, to) => {
      const lines = diffOf([{ kind: "Role", before: role("etl", ...from), after: role("etl", ...to) }]);
      const shown = (mark: string) =>
        rightsOf(
          lines.flatMap((line) => {
            const [, sign, verbs, resource] = /^(.) +rules: (.*) (\w)$/.exec(line) ?? [];
            return sign === mark ? { resources: [resource], verbs: verbs.split(", ") } : [];
          }),
        );
      expect(shown("+")).toEqual(rightsOf(to).difference(rightsOf(from)));
      expect(shown("-")).toEqual(rightsOf(from).difference(rightsOf(to)));
    }),
  );
});

test("rights that were added by hand are drift, also as a set", () => {
  const before = role("etl", rule("pods", "get"));
  const live = role("etl", rule("secrets", "get"), rule("pods", "get"));
  expect(diffOf([{ kind: "Role", before, live, after: before }])).toEqual([
    "! Role etl/spark",
    "+   rules: get secrets",
  ]);
});

test("a new role shows its rights, but not those that it has in other namespaces", () => {
  const existing = { kind: "Role", before: role("etl", rule("pods", "get")), after: role("etl", rule("pods", "get")) };
  const added = { kind: "Role", after: role("ads", rule("pods", "get", "list")) };
  expect(diffOf([added])).toEqual(["+ Role ads/spark", "+   rules: get, list pods"]);
  expect(diffOf([added, existing]).slice(0, 2)).toEqual(["+ Role ads/spark", "+   rules: list pods"]);
});

test("people who gain and lose a role are named once for all namespaces, as text", () => {
  const [user, group] = [
    { kind: "User", name: "@all`\n# x" },
    { kind: "Group", name: "data" },
  ];
  const resources = [
    ...["etl", "ads"].map((each) => ({ kind: "RoleBinding", before: binding(each, group) })),
    { kind: "RoleBinding", before: binding("web", group), after: binding("web", user, group) },
  ];
  expect(textsOf(resources)).toEqual([
    "Takes the role `editors` in `ads`, `etl` from `Group data`.",
    "Grants the role `editors` in `web` to `` User @all` # x ``.",
  ]);
  expect(diffOf(resources)).toEqual([
    "- RoleBinding editors in ads, etl",
    "! RoleBinding web/editors",
    "+   subjects: User @all` # x",
  ]);
});

test("the install's own accounts are not named for a namespace that joins it", () => {
  const account = { kind: "ServiceAccount", name: "operator", namespace: "home" };
  const bindings = ["etl", "ads"].map((each) => ({ kind: "RoleBinding", after: binding(each, account) }));
  expect(textsOf([reconfigured({ jobNamespaces: ["etl"] }, { jobNamespaces: ["etl", "ads"] }), ...bindings])).toEqual([
    "Starts serving `ads`.",
    "Grants the role `editors` in `etl` to `ServiceAccount home/operator`.",
  ]);
});
