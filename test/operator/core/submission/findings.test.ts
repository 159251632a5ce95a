import { runMetadata } from "../../../../operator/core/schedule/runs";
import { problems, submit, WAREHOUSE } from "./support";

const VOLUMES = "spark.kubernetes.driver.volumes";
const conf = (sparkConf) => ({ sparkConf });

test.each([
  ["spark.master", "local", "remove it"],
  ["spark.kubernetes.namespace", "other", "jobs"],
  ["spark.kubernetes.driver.master", "https://x", "spec.driver.kubernetesMaster"],
  ["spark.kubernetes.executor.container.image", "x", "spec.image"],
  ["spark.kubernetes.authenticate.driver.serviceAccountName", "x", "spec.driver.serviceAccount"],
  ["spark.kubernetes.authenticate.oauthTokenFile", "/x", "spec.driver.serviceAccount"],
  ["spark.kubernetes.authenticate.driver.caCertFile", "/x", "spec.driver.secrets"],
  ["spark.kubernetes.kerberos.krb5.path", "/x", "krb5.configMapName"],
  ["spark.kubernetes.driver.pod.featureSteps", "X", "spec.driver.template"],
  ["spark.driver.bindAddress", "0.0.0.0", "remove it"],
  ["spark.files", "local:///a,/b", "local:///path"],
  ["spark.jars.packages", "g:a", "group:artifact:version"],
  ["spark.driver.memory", "lots", "512m"],
  ["spark.executor.memory", "0", "512m"],
  ["spark.executor.memoryOverhead", "-1g", "512m"],
  ["spark.memory.offHeap.size", "big", "512m"],
  ["spark.driver.cores", "0.5", "whole number"],
  ["spark.executor.instances", "0", "at least 1"],
  ["spark.kubernetes.memoryOverheadFactor", "10%", "0.2"],
  ["spark.kubernetes.executor.limit.cores", "500m", "coreRequest"],
  ["spark.kubernetes.driver.request.cores", "one", "millicores"],
  ["spark.ui.port", "80", "from 1024 to 65535"],
  ["spark.ui.port", "7078", "spark.driver.port"],
  ["spark.ui.enabled", "no", "neither true nor false"],
  ["spark.kubernetes.container.image.pullPolicy", "always", "Always"],
  ["spark.kubernetes.driver.pod.name", "Driver", "lower-case"],
  ["spark.kubernetes.executor.podNamePrefix", "a_b", "lower-case"],
  ["spark.kubernetes.driver.service.ipFamilies", "IPv4,IPv6", "PreferDualStack"],
  ["spark.kubernetes.driver.label.spark-role", "x", "Spark sets itself"],
  ["spark.kubernetes.executor.label.team", "two words", "label value"],
  ["spark.kubernetes.driver.annotation.a b", "x", "invalid name"],
  ["spark.kubernetes.executor.secretKeyRef.A", "name-only", "name:key"],
  [`${VOLUMES}.configMap.a.mount.path`, "/a", "spec.volumes"],
  [`${VOLUMES}.emptyDir.A.mount.path`, "/a", "lower-case"],
])("%s=%s is refused with a remedy", (key, value, remedy) => {
  const found = problems(conf({ [key]: value }));
  expect(found).toEqual([expect.stringContaining(`spec.sparkConf["${key}"]`)]);
  expect(found[0]).toContain(remedy);
});

test.each([
  [{ mode: "client" }, /^spec.mode: "client" .* use cluster/],
  [{ image: undefined, driver: { image: "x" } }, /^spec.image is required/],
  [{ image: "spark:{{SPARK_VERSION}}" }, /set spec.sparkVersion/],
  [{ mainApplicationFile: "/app/main.py" }, /^spec.mainApplicationFile: "\/app\/main.py" .* local:\/\/\/path/],
  [{ mainApplicationFile: "https://me:hunter2@host/main?sig=1" }, /"https:\/\/host\/main" .* ends in .py/],
  [{ type: "Java", mainApplicationFile: "spark-internal" }, /^spec.mainClass is required/],
  [
    { deps: { jars: ["file:///a.jar"] } },
    /^spec.deps.jars: "file:\/\/\/a.jar" is a local file, which the operator cannot read/,
  ],
  [
    { mainApplicationFile: "local:///a.R", deps: { jars: ["local:///a.jar"] } },
    /^spec.deps.jars .* spec.deps.packages/,
  ],
  [{ pythonVersion: "2" }, /^spec.pythonVersion: "2" .* use 3/],
  [{ sparkVersion: "2.4.8", driver: { template: {} } }, /^spec.driver.template needs Spark 3.0/],
  [{ nodeSelector: { a: "b" }, executor: { nodeSelector: { c: "d" } } }, /^spec.executor.nodeSelector cannot/],
  [{ driver: { cores: 2, coreLimit: "1" } }, /^spec.driver.coreLimit: "1" is below the CPU request of 2/],
  [{ executor: { memoryLimit: "1500m" }, ...conf({ "spark.executor.pyspark.memory": "1g" }) }, /request of 2457Mi/],
  [{ dynamicAllocation: { enabled: true, minExecutors: 3, maxExecutors: 2 } }, /^spec.dynamicAllocation.minExecutors/],
  [
    { executor: { sidecars: [{ name: "a", volumeMounts: [{ name: "typo", mountPath: "/a" }] }] } },
    /^spec.executor mounts the unknown volume "typo"/,
  ],
  [{ executor: { instances: 0 } }, /^spec.executor.instances: .* at least 1/],
  [{ mainApplicationFile: "local://job/x.py" }, /"local:\/\/job\/x.py" starts with a host/],
  [{ mainApplicationFile: "local:x.py" }, /has a relative path/],
  [{ mainApplicationFile: "https:/host/x.py" }, /has no host/],
  [{ mainApplicationFile: "configmap://x/main.py" }, /has a scheme that Spark cannot fetch/],
  [{ deps: { files: ["s3a://data/{{date}}.csv"] } }, /write "{" as %7B/],
  [{ deps: { files: ["s3a://data/100%.csv"] } }, /write "%" as %25/],
  [{ driver: { configMaps: [{ name: "a", path: "/opt/spark/conf" }] } }, /two volumes at "\/opt\/spark\/conf"/],
  [{ executor: { ports: [{ name: "blockmanager", containerPort: 1 }] } }, /two ports named "blockmanager"/],
  [{ driver: { ports: [{ name: "much-too-long-a-name", containerPort: 1 }] } }, /at most 15/],
  [{ driver: { sidecars: [{ name: "a" }], initContainers: [{ name: "a" }] } }, /two containers named "a"/],
  [
    {
      driver: {
        secrets: [
          { name: "a", path: "/1" },
          { name: "a", path: "/2" },
        ],
      },
    },
    /a second time/,
  ],
  [
    { driver: { template: { spec: { containers: "main" } } } },
    /^spec.driver.template.spec.containers: "main" is not a list/,
  ],
  [{ driver: { template: { containers: [] } } }, /^spec.driver.template has the unknown key "containers"/],
  [
    {
      volumes: [{ name: "a-vol", emptyDir: {} }],
      driver: { configMaps: [{ name: "a", path: "/1" }], volumeMounts: [{ name: "a-vol", mountPath: "/2" }] },
    },
    /two volumes named "a-vol"/,
  ],
  [conf({ "spark.driver.resource.gpu.amount": "1" }), /gpu.vendor"\] must be the domain/],
  [conf({ [`${VOLUMES}.hostPath.a.mount.path`]: "/a" }), /hostPath.a.options.path"\] is required/],
  [conf({ [`${VOLUMES}.emptyDir.a.mount.path`]: "/a", [`${VOLUMES}.emptyDir.a.options.sizeLimit`]: "500m" }), /500Mi/],
  [
    conf({
      [`${VOLUMES}.persistentVolumeClaim.a.mount.path`]: "/a",
      [`${VOLUMES}.persistentVolumeClaim.a.options.claimName`]: "OnDemand",
    }),
    /also set .*storageClass/,
  ],
  [conf({ "spark.kerberos.keytab": "/a", "spark.kerberos.principal": "a" }), /spec.driver.secrets/],
  [conf({ "spark.kubernetes.kerberos.tokenSecret.name": "a" }), /itemKey"\] is required/],
  [{ proxyUser: "a", ...conf({ "spark.yarn.keytab": "local:///a", "spark.yarn.principal": "a" }) }, /^spec.proxyUser/],
])("%j is refused", (spec, message) => expect(problems(spec)).toEqual([expect.stringMatching(message)]));

test("a ConfigMap is refused by its bytes", () => {
  expect(problems(conf({ "spark.big": "e".repeat(600_000) }))).toEqual([]);
  expect(problems(conf({ "spark.big": "é".repeat(600_000) }))).toEqual([
    expect.stringContaining("a ConfigMap's limit is 1048576"),
  ]);
});

test("every problem is reported at once, and no token is quoted", () => {
  const found = problems({ mode: "client", ...conf({ "spark.kubernetes.authenticate.oauthToken": "hunter2" }) });
  expect(found).toHaveLength(2);
  expect(found.join()).not.toContain("hunter2");
});

const withContainer = (container) => ({ driver: { template: { spec: { containers: [container] } } } });

test.each([
  [{ hadoopConf: { "hadoop.security.authentication": "kerberos" } }, /unless the driver gets a ticket by itself/],
  [{ deps: { jars: ["local:///opt/jars/*.jar"] } }, /^spec.deps.jars: .* wildcard.*extraClassPath/],
  [{ deps: { archives: ["local:///opt/venv.tgz#env"] } }, /unpacked by the driver only/],
  [{ restartPolicy: { type: "OnFailure" } }, /set restartPolicy.onFailureRetries/],
  [
    { driver: { volumeMounts: [{ name: "typo", mountPath: "/a" }] } },
    /^spec.driver.volumeMounts\[0\].name: "typo" is skipped/,
  ],
  [conf({ "spark.kubernetes.executor.podTemplateFile": "/x" }), /has no effect.*spec.executor.template/],
  [conf({ "spark.kubernetes.driver.podTemplateFile": "/x" }), /has no effect.*spec.driver.template/],
  [{ failureRetries: 3 }, /restartPolicy.onFailureRetries/],
  [{ retryInterval: 3 }, /restartPolicy.onFailureRetryInterval/],
  [{ mainClass: "A" }, /^spec.mainClass: "A" has no effect/],
  [{ driver: { gpu: { name: "nvidia.com/gpu", quantity: 0 } } }, /^spec.driver.gpu has no effect/],
  [{ dynamicAllocation: { maxExecutors: 2 } }, /set enabled to true/],
  [{ monitoring: { exposeDriverMetrics: true } }, /without spec.monitoring.prometheus/],
  [{ driver: { podSecurityContext: { privileged: true } } }, /ignored \(privileged\)/],
  [withContainer({ name: "main" }), /"main" runs Spark/],
  [withContainer({ image: "other" }), /^spec.driver.template has its image overridden by spark:test/],
  [withContainer({ resources: { requests: { cpu: "1000m", memory: "4Gi" } } }), /requests.memory overridden by 1433Mi/],
  [conf({ "fs.s3a.endpoint": "x" }), /spec.hadoopConf/],
  [conf({ "spark.driver.host": "x" }), /overridden by the operator/],
  [conf({ "spark.kubernetes.authenticate.submission.oauthToken": "x" }), /has no effect/],
  [{ sparkVersion: "3.5.5", ...conf({ "spark.driver.minMemoryOverhead": "1g" }) }, /before Spark 4.0/],
  [
    conf({ [`${VOLUMES}.emptyDir.a.mount.path`]: "/a", [`${VOLUMES}.emptyDir.a.mount.readonly`]: "true" }),
    /mount.readOnly/,
  ],
])("%j gets a warning", (spec, message) => expect(submit(spec).warnings).toEqual([expect.stringMatching(message)]));

test.each([
  { mainApplicationFile: "local:/app/main.py" },
  { mainApplicationFile: "local://$(APP_DIR)/main.py" },
  { deps: { jars: ["s3a://jars/*.jar", "https://host/a%20b.jar?sig=a*b", "ivy://group:artifact:1"] } },
  { mainApplicationFile: "git://repo/main.py", hadoopConf: { "fs.git.impl": "example.GitFileSystem" } },
  { executor: { instances: 0 }, dynamicAllocation: { enabled: true } },
])("%j is accepted without a warning", (spec) => expect(submit(spec).warnings).toEqual([]));

test("an executor's template keeps a mount of a volume that Spark adds, and drops that of an unknown one", () => {
  const volumeMounts = ["data", "typo", "spark-local-dir-1"].map((name) => ({ name, mountPath: `/${name}` }));
  const sparkConf = { ...WAREHOUSE, "spark.kubernetes.executor.volumes.emptyDir.data.mount.path": "/first" };
  expect(submit({ executor: { volumeMounts }, sparkConf }).executor.volumeMounts).toEqual([volumeMounts[0]]);
});

test("a job in a Kueue queue is warned of each pod whose CPU Kueue does not count", () => {
  const metadata = { labels: { "kueue.x-k8s.io/queue-name": "team" } };
  expect(submit({ driver: { coreRequest: "1" } }, { metadata }).warnings).toEqual([
    expect.stringMatching(/^spec.executor.coreRequest is not set, so Kueue counts no CPU/),
  ]);
});

test("neither a schedule's runs nor a job's pods inherit Argo CD's tracking label", () => {
  const labels = { "argocd.argoproj.io/instance": "etl", team: "etl" };
  const run = runMetadata({ name: "nightly", namespace: "jobs", labels }, 0, { groupPrefix: undefined });
  const { pod, conf } = submit({}, { metadata: { labels } });
  for (const inherited of [run.labels, pod.metadata.labels, conf].map((each) => JSON.stringify(each))) {
    expect(inherited).toContain("team");
    expect(inherited).not.toContain("argocd");
  }
});
