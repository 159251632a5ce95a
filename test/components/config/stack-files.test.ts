import { readFileSync } from "node:fs";
import { parse } from "yaml";
import { platformConfigOf } from "../../../components/config/entries";
import { operatorSettings } from "../../../components/config/operator-settings";
import { parseStackConfig } from "../../../components/config/parse-stack-config";
import { parsePlatformOptions } from "../../../components/config/platform-args";
import { checkApplication } from "../../../operator/core/application/check";
import { withUiPolicy } from "../../../operator/core/routes/application-routes";
import { example } from "../../support/applications";

const valuesOf = (config: object) =>
  Object.fromEntries(
    Object.entries(config).map(([key, value]) => [
      key.replace("spark-operator:", ""),
      typeof value === "string" ? value : JSON.stringify(value),
    ]),
  );

const withDefaults = (defaults: string, config: object = {}) =>
  parseStackConfig({
    values: valuesOf({ cluster: { context: "c" }, defaults: "shared.yaml", ...config }),
    secretKeys: [],
    defaults,
  });

test.each(["staging", "prod"])("the example stack %s is valid, and has what it shares with the other", (stack) => {
  const values = valuesOf(parse(readFileSync(`Pulumi.${stack}.yaml`, "utf8")).config);
  const config = parseStackConfig({ values, secretKeys: [], defaults: readFileSync(values.defaults, "utf8") });
  expect(config).toMatchObject({
    cluster: { context: stack },
    operator: { replicas: 2 },
    ui: { tls: [{ secretName: "spark-tls" }] },
  });
  expect(config.historyServers.main.spec.clusterConfig).toMatchObject({
    ingress: { path: "/spark-history" },
    s3Bucket: { inline: { bucket: expect.stringContaining(stack) } },
  });
  expect(withUiPolicy({ sparkConf: { "spark.ui.killEnabled": "true" } } as any, config.ui).sparkConf).toEqual({
    "spark.ui.killEnabled": "false",
  });
  const { namespace, namespaces } = platformConfigOf(config).operator.logCollectors![0];
  expect([namespace, namespaces]).toEqual(["spark-history", ["etl", "reports"]]);
});

test.each(["OpenShift", "EKS", "GKE", "AKS"])("the recipe for %s is valid, and a plain job can use it", (platform) => {
  const section = readFileSync("docs/platforms.md", "utf8").split(`\n## ${platform}\n`)[1];
  const values = valuesOf({ cluster: { context: "c" }, ...parse(section.split(/```(?:yaml)?/)[1]) });
  const settings = operatorSettings(platformConfigOf(parseStackConfig({ values, secretKeys: [] })));
  const metadata = { name: "pi", namespace: "default" };
  expect(checkApplication(metadata, example("pi").spec, settings).warnings).toEqual([]);
});

test("a stack's keys are merged over the defaults map by map, and its lists replace theirs", () =>
  expect(
    withDefaults("jobNamespaces: [a, b]\noperator: {replicas: 2, workers: 4}", {
      jobNamespaces: ["c"],
      operator: { workers: 8 },
    }),
  ).toMatchObject({
    jobNamespaces: { names: ["c"] },
    operator: { replicas: 2, workers: 8 },
  }));

test("defaults as people save them equal the clean ones", () =>
  expect(withDefaults('\uFEFFoperator:\r\n  replicas: "2"\r\nwebhook:\r\n  # enabled: false\r\n')).toEqual(
    withDefaults("operator: {replicas: 2}"),
  ));

test.each([
  ["operator:\n\treplicas: 2", 'defaults: "shared.yaml" is not YAML (Tabs are not allowed as indentation at line 2'],
  ["- a", "holds no map"],
  ["operatr: {}", 'did you mean "operator"?'],
])("the defaults %j are refused", (text, message) => expect(() => withDefaults(text)).toThrow(message));

test("the library's options pass the same checks", () => {
  expect(parsePlatformOptions({ jobNamespaces: "all" }).jobNamespaces.selector).toEqual({});
  expect(() => parsePlatformOptions({ jobNamespaces: "all", networkPolicies: { from: ["a"] } })).toThrow(
    "list jobNamespaces by name",
  );
});
