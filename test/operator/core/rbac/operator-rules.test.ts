import { jobNamespaceRules, requiredRights, selectorRules } from "../../../../operator/core/rbac/operator-rules";
import { settingsFor } from "../../../support/config";

const verbsByResource = (rules: { resources?: string[]; verbs: string[] }[]) =>
  Object.fromEntries(rules.map(({ resources, verbs }) => [resources!.join(), verbs.toSorted().join(" ")]));

// A team that deploys with few rights must hold each of these, so a new one is an upgrade step for the changelog.
test("a default stack grants the operator exactly these rights in a job namespace", () => {
  const manage = "create delete get list patch watch";
  expect(verbsByResource(jobNamespaceRules(settingsFor()))).toEqual({
    configmaps: manage,
    deployments: manage,
    events: "create list",
    httproutes: manage,
    ingresses: manage,
    persistentvolumeclaims: manage,
    poddisruptionbudgets: manage,
    podgroups: "create delete get list",
    pods: manage,
    "pods/log": "get",
    podtemplates: "create",
    s3buckets: "get",
    s3connections: "get",
    scheduledsparkapplications: "get list patch watch",
    "scheduledsparkapplications/status": "update",
    secrets: "create delete get patch",
    services: "create delete get list patch update watch",
    sparkapplications: "create delete get list patch update watch",
    "sparkapplications/status": "update",
    sparkconnects: "get list watch",
    "sparkconnects/status": "update",
    sparkhistoryservers: "get list watch",
    "sparkhistoryservers/status": "update",
    sparkruns: manage,
    "sparkruns/status": "update",
    sparkusages: "create delete list update",
  });
});

test("a right names a config key only if turning that key off removes it", () => {
  const keyOf = (resource: string) =>
    requiredRights(settingsFor({ fastStart: {} })).find(({ resources }) => resources![0] === resource)!.key;
  expect(["jobs", "sparkruns", "configmaps"].map(keyOf)).toEqual(["fastStart", "runRecords", undefined]);
  const without = verbsByResource(jobNamespaceRules(settingsFor({ fastStart: false, runRecords: false })));
  expect(Object.keys(without).filter((resource) => /^(jobs|sparkruns)/.test(resource))).toEqual([]);
});

test.each([true, false])(
  "with operator.confine %s, the ClusterRole reads Secrets and logs only if it is off",
  (confine) => {
    const granted = verbsByResource(selectorRules(settingsFor({ jobNamespaces: "all", operator: { confine } })));
    expect(["secrets" in granted, "pods/log" in granted]).toEqual([!confine, !confine]);
  },
);
