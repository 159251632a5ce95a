import { describeProblem } from "../../../../operator/api/problem";
import { checkApplication } from "../../../../operator/core/application/check";
import { jobNamespaceRules, selectorRules } from "../../../../operator/core/rbac/operator-rules";
import { buildSparkAccount } from "../../../../operator/core/rbac/spark-account";
import { settingsFor } from "../../../support/config";
import { application, problems, submit } from "./support";

const FEATURES = "org.apache.spark.deploy.k8s.features";
const EXCLUDED = "spark.kubernetes.driver.pod.excludedFeatureSteps";
const ESCALATION = "securityContext.allowPrivilegeEscalation";
const GRANTING = { operator: { executorNetworkPolicies: true }, serviceAccounts: { spark: { resizePods: true } } };

test.each([
  [undefined, 4, false, undefined],
  ["4", 4, false, undefined],
  ["3", 3, false, undefined],
  ["4.0.5", 3, false, undefined],
  ["4.2.0-preview1", 4, true, undefined],
  ["v4.3", 4, true, { allowPrivilegeEscalation: false }],
])("Spark %s has %i ports, a policy (%s) and the context %j", (sparkVersion, ports, hasPolicy, context) => {
  const { service, networkPolicy, driver, warnings } = submit({ sparkVersion });
  expect(service.spec.ports).toHaveLength(ports);
  expect(networkPolicy !== undefined).toBe(hasPolicy);
  expect(driver.securityContext).toEqual(context);
  expect(warnings).toEqual([]);
});

test.each([
  [{ sparkVersion: "4.4.0" }, /^spec.sparkVersion: "4.4.0" is newer than the operator/],
  [{ sparkVersion: "3.2.4", sparkConf: { "spark.kubernetes.executor.node.selector.a": "b" } }, /before Spark 3.3/],
])("%j gets a warning", (spec, message) => expect(submit(spec).warnings).toEqual([expect.stringMatching(message)]));

test("the driver's Service names no IP family unless a property does, so that an IPv6 cluster accepts it", () => {
  const sparkConf = { "spark.kubernetes.driver.service.ipFamilies": "IPv6" };
  expect(submit().service.spec).not.toHaveProperty("ipFamilies");
  expect(submit({ sparkConf }).service.spec.ipFamilies).toEqual(["IPv6"]);
});

test("no driver step but the NetworkPolicy's can be excluded", () => {
  const excluding = (step) => ({ sparkVersion: "4.2.1", sparkConf: { [EXCLUDED]: `${FEATURES}.${step}` } });
  expect(submit(excluding("NetworkPolicyFeatureStep")).networkPolicy).toBeUndefined();
  expect(problems(excluding("LocalDirsFeatureStep"))).toEqual([expect.stringContaining("cannot leave out")]);
});

describe("privilege escalation on Spark 4.3", () => {
  const inTemplate = (securityContext) => ({ template: { spec: { containers: [{ securityContext }] } } });

  test.each([
    [{ securityContext: { runAsUser: 185 } }, false],
    [{ securityContext: { allowPrivilegeEscalation: true } }, true],
    [{ securityContext: { privileged: true } }, true],
    [inTemplate({ allowPrivilegeEscalation: true }), true],
    [inTemplate({ capabilities: { add: ["CAP_SYS_ADMIN"] } }), true],
  ])("%j allows it: %s", (role, isAllowed) => {
    const { driver, conf } = submit({ sparkVersion: "4.3.0", driver: role, executor: role });
    expect(driver.securityContext.allowPrivilegeEscalation ?? true).toBe(isAllowed);
    expect(conf[`spark.kubernetes.executor.${ESCALATION}`]).toBe(isAllowed ? "true" : undefined);
  });

  test("a field wins over the shared property", () => {
    const sparkConf = { [`spark.kubernetes.${ESCALATION}`]: "true" };
    const executor = { securityContext: { allowPrivilegeEscalation: false } };
    const { driver, conf } = submit({ sparkVersion: "4.3.0", sparkConf, executor });
    expect(driver.securityContext).toEqual({ allowPrivilegeEscalation: true });
    expect(conf[`spark.kubernetes.executor.${ESCALATION}`]).toBe("false");
  });
});

describe("the rights that Spark 4.2 can use", () => {
  const sparkConf = { "spark.plugins": "a.Plugin, org.apache.spark.scheduler.cluster.k8s.ExecutorResizePlugin" };
  const { metadata, spec } = application({ sparkVersion: "4.2.1", sparkConf });
  const rulesOf = (settings) => {
    const { role } = buildSparkAccount("jobs", settings.sparkAccount, settings);
    return [jobNamespaceRules(settings), role.rules, selectorRules(settings)].map((rules) =>
      rules.flatMap(({ resources }) => resources!).filter((it) => ["networkpolicies", "pods/resize"].includes(it)),
    );
  };

  test("are not granted by default, and the job is told which keys grant them", () => {
    const { submission, warnings } = checkApplication(metadata, spec, settingsFor());
    expect(rulesOf(settingsFor())).toEqual([[], [], []]);
    expect(submission.networkPolicy).toBeUndefined();
    expect(warnings.map(describeProblem)).toEqual([
      expect.stringContaining("operator.executorNetworkPolicies"),
      expect.stringContaining("serviceAccounts.spark.resizePods"),
    ]);
  });

  test("are granted on request", () => {
    const { submission, warnings } = checkApplication(metadata, spec, settingsFor(GRANTING));
    expect(rulesOf(settingsFor(GRANTING))).toEqual([
      ["networkpolicies"],
      ["pods/resize"],
      ["networkpolicies", "pods/resize"],
    ]);
    expect(submission.networkPolicy).toBeDefined();
    expect(warnings).toEqual([]);
  });
});

describe("VolcanoFeatureStep", () => {
  const step = `${FEATURES}.VolcanoFeatureStep`;
  const [driverSteps, executorSteps] = ["driver", "executor"].map((it) => `spark.kubernetes.${it}.pod.featureSteps`);
  const sparkConf = { [driverSteps]: step, [executorSteps]: `a.Step,${step}` };

  test.each([{ sparkConf }, { batchScheduler: "volcano", sparkConf: { [executorSteps]: `a.Step,${step}` } }])(
    "%j puts both roles in the PodGroup that the operator makes",
    (spec) => {
      const { group, pod, conf, template, warnings } = submit(spec);
      const annotation = "scheduling.k8s.io/group-name";
      expect(group.object).toMatchObject({
        apiVersion: "scheduling.volcano.sh/v1beta1",
        metadata: { name: "spark-pi-pg" },
      });
      expect(pod.metadata.annotations[annotation]).toBe("spark-pi-pg");
      expect(conf[`spark.kubernetes.executor.annotation.${annotation}`]).toBe("spark-pi-pg");
      expect([pod.spec.schedulerName, template.spec.schedulerName]).toEqual(["volcano", "volcano"]);
      expect([conf[driverSteps], conf[executorSteps]]).toEqual([undefined, "a.Step"]);
      expect(warnings).toEqual([]);
    },
  );

  test("is skipped for executors alone, whose PodGroup nobody would make", () => {
    const { conf, warnings } = submit({ sparkConf: { [executorSteps]: step } });
    expect(conf[executorSteps]).toBeUndefined();
    expect(warnings).toEqual([expect.stringContaining("set spec.batchScheduler to volcano")]);
  });

  test("with a PodGroup template is refused, unless the spec has the options too", () => {
    const spec = { sparkConf: { ...sparkConf, "spark.kubernetes.scheduler.volcano.podGroupTemplateFile": "/pg.yaml" } };
    expect(problems(spec)).toEqual([expect.stringContaining("spec.batchSchedulerOptions")]);
    expect(submit({ ...spec, batchSchedulerOptions: { queue: "etl" } }).group.object.spec.queue).toBe("etl");
  });
});
