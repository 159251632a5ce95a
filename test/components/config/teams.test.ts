import fc from "fast-check";
import { readFileSync } from "node:fs";
import { parse } from "yaml";
import { renderInstall } from "../../../cli/render/kustomize";
import { readStackFile } from "../../../cli/render/stack-file";
import { platformConfigOf } from "../../../components/config/entries";
import { operatorSettings } from "../../../components/config/operator-settings";
import { parseStackConfig } from "../../../components/config/parse-stack-config";
import { parsePlatformOptions } from "../../../components/config/platform-args";
import { buildTeamQuota } from "../../../components/manifests/team";
import { userGrants } from "../../../components/manifests/user-roles";
import { defaultAccountsOf } from "../../../components/preflight/config-warnings";
import { parseConfig, settingsFor } from "../../support/config";
import { holds } from "../../support/property";

const quotaOf = (quota: object) =>
  buildTeamQuota(parseConfig({ teams: { etl: { quota } } }).teams!.etl, { groupPrefix: undefined });

test("the example has three teams with quotas and roles in at most 30 lines, and the manual shows all of it", () => {
  const text = readFileSync("Pulumi.teams.yaml", "utf8");
  expect(text.trimEnd().split("\n").length).toBeLessThanOrEqual(30);
  expect(readFileSync("docs/teams.md", "utf8")).toContain("```yaml\n" + text + "```");
  const teams = Object.values(readStackFile("Pulumi.teams.yaml").config.teams!);
  expect(teams).toEqual(
    Array(3).fill(expect.objectContaining({ quota: expect.anything(), editors: expect.anything() })),
  );
});

test.each([
  [{ teams: { b: {}, a: null } }, ["a", "b"]],
  [{ teams: { b: true, a: "false" }, jobNamespaces: [] }, ["b"]],
  [{ teams: { a: {}, z: {} }, jobNamespaces: ["z", "m"] }, ["z", "m", "a"]],
  [{ teams: { constructor: {} }, jobNamespaces: "all" }, ["constructor"]],
  [{ teams: {} }, ["default"]],
  [{ teams: "" }, ["default"]],
])("%j serves %j, also once the library has parsed it again", (config, names) => {
  const platform = platformConfigOf(parseConfig(config));
  expect(platform.jobNamespaces.names).toEqual(names);
  expect(operatorSettings(parsePlatformOptions(platform))).toEqual(operatorSettings(platform));
});

test("a stack changes or leaves out the teams of its defaults file", () => {
  const defaults = "teams:\r\n  a: {quota: {cpu: 4, pods: 9}}\r\n  b: {}\r\n  c:\r\n";
  const values = { cluster: '{"context":"c"}', teams: '{"a":{"quota":{"cpu":8}},"b":false}' };
  expect(parseStackConfig({ values, secretKeys: [], defaults }).teams).toEqual({
    a: { quota: { cpu: "8", pods: "9" } },
    c: {},
  });
});

test("wherever a namespace's people and defaults are written, the settings and the roles are the same", () => {
  const people = fc.record({ groups: fc.array(fc.constantFrom("x", "y"), { maxLength: 2 }) });
  const entry = fc.record(
    { viewers: people, editors: people, applicationDefaults: fc.record({ stallSeconds: fc.constantFrom(600, 900) }) },
    { requiredKeys: [] },
  );
  const moved = fc.subarray(["viewers", "editors", "applicationDefaults"]);
  const built = (entries: [string, [any, string[]]][]) => {
    const config: any = { jobNamespaces: ["a", "b", "c"], teams: {}, userRoles: { namespaces: {} } };
    for (const [name, [settings, keys]] of entries) {
      for (const [key, value] of Object.entries(settings)) {
        if (keys.includes(key)) (config.teams[name] ??= {})[key] = value;
        else if (key === "applicationDefaults") (config[key] ??= { namespaces: {} }).namespaces[name] = value;
        else (config.userRoles.namespaces[name] ??= {})[key] = value;
      }
    }
    const parsed = parsePlatformOptions(config);
    return [JSON.stringify(operatorSettings(parsed)), userGrants(parsed, { groupPrefix: undefined })];
  };
  holds(
    fc.property(fc.dictionary(fc.constantFrom("a", "b", "c"), fc.tuple(entry, moved)), (map) => {
      const entries = Object.entries(map);
      expect(built(entries)).toEqual(built(entries.map(([name, [settings]]) => [name, [settings, []]])));
    }),
  );
});

test("restricted implies the jobs' security contexts, unless the team says otherwise", () => {
  const podSecurity = "restricted";
  const teams = {
    a: { podSecurity },
    b: { podSecurity, applicationDefaults: { restricted: false } },
    c: { podSecurity },
    d: { podSecurity: "baseline" },
  };
  expect(
    settingsFor({ teams, applicationDefaults: { namespaces: { c: { image: "c" } } } }).applicationDefaults,
  ).toEqual({
    namespaces: { a: { restricted: true }, b: { restricted: false }, c: { image: "c", restricted: true } },
  });
});

test.each(["160Gi", "160G", "160g", "160GB", "160 GiB", "163840m"])("a quota of %j is 160Gi", (memory) =>
  expect(quotaOf({ memory })!.resourceQuota).toEqual({ hard: { "requests.memory": "160Gi" } }),
);

test("a quota gets Kubernetes' names, and container defaults only for what it would refuse a container for", () => {
  const counts = { pods: "7", "count/jobs.batch": "0", "fast.storageclass.storage.k8s.io/requests.storage": "1Gi" };
  expect(quotaOf({ ...counts, storage: "1.5Ti", "example.com/gpu-memory": 4 })).toEqual({
    name: "spark-operator-team",
    labels: { "app.kubernetes.io/part-of": "spark-operator" },
    resourceQuota: { hard: { ...counts, "requests.storage": "1536Gi", "requests.example.com/gpu-memory": "4" } },
  });
  expect(quotaOf({ cpu: 0.5, "limits.memory": "8Gi" })!.limitRange!.limits).toEqual([
    { type: "Container", defaultRequest: { cpu: "100m", memory: "128Mi" }, default: { memory: "1Gi" } },
  ]);
  expect(quotaOf({})).toBeUndefined();
});

const server = (eventLog: object, rest: object = { namespace: "logs" }) => ({
  jobNamespaces: ["logs"],
  historyServers: {
    main: {
      ...rest,
      spec: {
        image: { repository: "spark", tag: "4.1.2" },
        clusterConfig: { s3Bucket: { inline: { bucket: "logs" } } },
        sparkHistory: { config: { eventLog } },
      },
    },
  },
});

test("a team that names a history server is collected as if the server listed it", () => {
  const eventLog = { enabled: true, mountMode: "s3" };
  const teams = { etl: { historyServer: "main" }, logs: { historyServer: "main" }, other: {} };
  const named = parseConfig({ ...server(eventLog), teams });
  const listed = parseConfig({
    ...server({ ...eventLog, namespaces: ["etl"] }),
    teams: { etl: {}, logs: {}, other: {} },
  });
  expect(named.historyServers).toEqual(listed.historyServers);
  expect(platformConfigOf(named)).toEqual(platformConfigOf(listed));
  expect(platformConfigOf(named).operator.logCollectors).toMatchObject([{ namespaces: ["etl"] }]);
});

const people = { groups: ["x"] };
const logged = { historyServer: "main" };

test.each<[object, object, string]>([
  [{ quota: { memory: 160 } }, {}, 'teams.etl.quota.memory: "160" is not a size: write a number and a unit'],
  [{ quota: { cpu: "40 cores" } }, {}, 'teams.etl.quota.cpu: "40 cores" is not a CPU quantity'],
  [{ quota: { pods: -1 } }, {}, 'teams.etl.quota.pods: "-1" is not a count'],
  [{ quota: { cores: 4 } }, {}, 'teams.etl.quota.cores: "4" is given for cores, which no quota limits: use cpu'],
  [{ quota: { "limits.nvidia.com/gpu": 4 } }, {}, "would be ignored by Kubernetes"],
  [{ quota: { cpu: 4, "requests.cpu": 8 } }, {}, "limits the same as cpu: keep one of the two"],
  [{ quota: { requests: { cpu: 4 } } }, {}, "teams.etl.quota.requests is not text"],
  [
    { podSecurity: "strict" },
    {},
    'teams.etl.podSecurity: "strict" is not allowed: use privileged, baseline, restricted',
  ],
  [{ editor: people }, {}, 'teams.etl has the unknown key "editor" (did you mean "editors"?)'],
  [
    { editors: people },
    { userRoles: { namespaces: { etl: { editors: people } } } },
    "teams.etl.editors is also set by userRoles.namespaces.etl.editors: keep one of the two",
  ],
  [
    { applicationDefaults: {} },
    { applicationDefaults: { namespaces: { etl: { image: "a" } } } },
    "teams.etl.applicationDefaults is also set by applicationDefaults.namespaces.etl",
  ],
  [
    { applicationDefaults: { volumeMounts: [{ name: "data", mountPath: "/data" }] } },
    {},
    'teams.etl.applicationDefaults.volumeMounts: "data" is not the name of a default volume',
  ],
  [{ applicationDefaults: { batchScheduler: "none" } }, {}, "teams.etl.applicationDefaults.batchScheduler"],
  [logged, {}, 'teams.etl.historyServer: "main" is not in historyServers'],
  [logged, server({ enabled: true }), 'teams.etl.historyServer: "main" keeps its logs on a volume'],
  [logged, server({}), 'teams.etl.historyServer: "main" collects no event logs'],
  [logged, server({ enabled: true, mountMode: "s3" }, {}), "set historyServers.main.namespace"],
])("the team %j is refused beside %j", (etl, others, message) =>
  expect(() => parseConfig({ ...others, teams: { etl } })).toThrow(message),
);

test("a bad name, an empty list without teams, and a missing account are reported under the key that was written", () => {
  expect(() => parseConfig({ teams: { ETL: {} } })).toThrow(/^teams\.ETL[^;]* is not a valid name[^;]*$/);
  expect(() => parseConfig({ teams: {}, jobNamespaces: [] })).toThrow("jobNamespaces is empty");
  const applicationDefaults = { driver: { serviceAccount: "loader" } };
  expect(defaultAccountsOf(parseConfig({ teams: { etl: { applicationDefaults } } }))).toEqual([
    { path: "teams.etl.applicationDefaults.driver.serviceAccount", namespace: "etl", name: "loader" },
  ]);
});

test("a rendered team has its roles in the install, and its limits where deleting the install spares them", () => {
  const files = renderInstall(platformConfigOf(readStackFile("Pulumi.teams.yaml").config));
  const read = (name: string) => parse(files[`job-namespaces/${name}.yaml`]);
  expect(read("namespace_ingest").metadata.labels).toEqual({ "pod-security.kubernetes.io/enforce": "restricted" });
  expect(read("resourcequota_ingest_spark-operator-team").spec.hard["requests.cpu"]).toBe("40");
  expect(read("kustomization").resources).toContain("limitrange_ingest_spark-operator-team.yaml");
  expect(files["operator/rolebinding_ingest_spark-operator-editors.yaml"]).toContain("data-engineers");
});
