import fc from "fast-check";
import { InvalidInput } from "../../../../operator/api/invalid-input";
import { labelsOf } from "../../../../operator/api/labels";
import { buildSubmission } from "../../../../operator/core/submission/build-submission";
import { chosenCases, randomCases } from "../../../oracle/cases";
import { APP_ID, application, problems, request, SUBMISSION_ID, submit, WAREHOUSE } from "./support";

const claim = (role, name, settings) =>
  Object.fromEntries(
    Object.entries(settings).map(([key, value]) => [
      `spark.kubernetes.${role}.volumes.persistentVolumeClaim.${name}.${key}`,
      value,
    ]),
  );
const ON_DEMAND = { "options.storageClass": "fast", "options.sizeLimit": "1Gi" };
const MONITORING = { exposeDriverMetrics: true, prometheus: { jmxExporterJar: "/jmx.jar" } };

describe("the objects", () => {
  test("are the same each time", async () => {
    for (const { spec } of [...chosenCases("4"), ...(await randomCases(30, 1))]) {
      const given = request(application({ ...spec, sparkVersion: "4.1.2" }));
      expect(buildSubmission(given)).toEqual(buildSubmission(given));
    }
  });

  test("belong to the application, and carry its labels whatever the user's say", () => {
    const forged = { [labelsOf({}).appName]: "other", [labelsOf({}).submissionId]: "other" };
    const { pod, service, configMaps, claims } = submit({
      monitoring: MONITORING,
      driver: { labels: forged, serviceLabels: forged },
      sparkConf: claim("driver", "data", { ...ON_DEMAND, "mount.path": "/data", "options.claimName": "OnDemand" }),
    });
    expect([configMaps.length, claims.length]).toEqual([2, 1]);
    for (const { kind, metadata } of [pod, service, ...configMaps, ...claims]) {
      expect(metadata.namespace).toBe("jobs");
      expect(metadata.ownerReferences).toMatchObject([{ kind: "SparkApplication", name: "pi", controller: true }]);
      expect(metadata.labels).toMatchObject({
        [labelsOf({}).appName]: "pi",
        [labelsOf({}).submissionId]: SUBMISSION_ID,
      });
      expect(metadata.labels[labelsOf({}).created]).toBe(kind === "Pod" ? undefined : "true");
    }
    expect(pod.metadata.labels).toMatchObject(service.spec.selector);
    expect(pod.spec.volumes[0].persistentVolumeClaim.claimName).toBe(claims[0].metadata.name);
  });

  test("inherit the application's labels, except Kueue's and those that Spark sets", () => {
    const labels = { team: "a", tier: "b", "kueue.x-k8s.io/queue-name": "q", "spark-version": "1" };
    const { pod, conf } = submit(
      { sparkVersion: "4.0.1", driver: { labels: { tier: "c" } } },
      { metadata: { labels } },
    );
    expect(pod.metadata.labels).toMatchObject({ team: "a", tier: "c", "spark-version": "4.0.1" });
    expect(conf["spark.kubernetes.executor.label.tier"]).toBe("b");
    expect(JSON.stringify([pod, conf])).not.toContain("kueue");
  });

  test.each([
    ["3.5.5", 3, "ReadWriteOnce"],
    ["4.0.1", 3, "ReadWriteOncePod"],
    ["4.1.0-preview1", 4, "ReadWriteOncePod"],
    [undefined, 4, "ReadWriteOncePod"],
  ])("of Spark %s have %i ports and claims that are %s", (sparkVersion, ports, accessMode) => {
    const sparkConf = claim("driver", "data", { ...ON_DEMAND, "mount.path": "/data", "options.claimName": "OnDemand" });
    const { driver, service, claims } = submit({ sparkVersion, sparkConf });
    expect([driver.ports.length, service.spec.ports.length]).toEqual([ports, ports]);
    expect(claims[0].spec.accessModes).toEqual([accessMode]);
  });

  test.each([
    [{}, 4040],
    [{ "spark.ui.port": "4050" }, 4050],
    [{ "spark.ui.enabled": "False" }, undefined],
  ])("with %j have the UI port %s", (sparkConf, port) => expect(submit({ sparkConf }).uiPort).toBe(port));
});

describe("the program", () => {
  test.each([
    [
      { mainApplicationFile: "s3a://b/main.py" },
      ["--class", "org.apache.spark.deploy.PythonRunner", "s3a://b/main.py"],
    ],
    [{ mainApplicationFile: "local:///a.R" }, ["--class", "org.apache.spark.deploy.RRunner", "local:///a.R"]],
    [{ mainApplicationFile: "spark-internal", mainClass: "A" }, ["--class", "A", "spark-internal"]],
    [{ mainApplicationFile: "local:///a.jar" }, ["file:///a.jar"]],
  ])("%j is started with %j", (spec, args) => {
    expect(submit({ type: "Java", arguments: ["x"], ...spec }).driver.args.slice(3)).toEqual([...args, "x"]);
  });

  test("leaves packages for the driver to resolve, in a directory that it can write", () => {
    const deps = { packages: ["g:a:1", "g:b:2"], excludePackages: ["g:c"], repositories: ["https://r"] };
    expect(submit({ deps }).conf).toMatchObject({
      "spark.jars.packages": "g:a:1,g:b:2",
      "spark.jars.excludes": "g:c",
      "spark.jars.repositories": "https://r",
      "spark.jars.ivy": "/tmp/.ivy2",
    });
    expect(submit({ deps, sparkConf: { "spark.jars.ivy": "/cache" } }).conf["spark.jars.ivy"]).toBe("/cache");
  });

  test.each([
    [{ sparkConf: { "spark.jars.ivySettings": "/ivy/settings.xml" } }, "/tmp/.ivy2"],
    [{ sparkConf: { "spark.jars.ivySettings": "file:///ivy/settings.xml" } }, "/tmp/.ivy2"],
    [{ driver: { javaOptions: "-Divy.cache.dir=/cache -Divy.message.logger.level=4" } }, "/tmp/.ivy2"],
    [{ driver: { javaOptions: "-Divy.cache.dir=/cache -Divy.home=/cache" } }, undefined],
    [{ sparkConf: { "spark.driver.defaultJavaOptions": "-Divy.home=/cache" } }, undefined],
  ])("with %j, spark.jars.ivy is %s", (spec, directory) => {
    expect(submit({ deps: { packages: ["g:a:1"] }, ...spec }).conf["spark.jars.ivy"]).toBe(directory);
  });

  test.each(["local:///ivy.xml", "https://me:hunter2@host/ivy.xml"])("refuses Ivy settings at %s", (uri) => {
    const found = problems({ sparkConf: { "spark.jars.ivySettings": uri } });
    expect(found).toEqual([expect.stringMatching(/spark\.jars\.ivySettings.*ivy\.xml.*write its plain path/)]);
    expect(found[0]).not.toContain("hunter2");
  });
});

describe("memory", () => {
  test.each([
    ["1g", "1g", 1433],
    ["512m", "512m", 896],
    ["2Gi", "2048m", 2867],
    ["2GB", "2048m", 2867],
    ["1.5g", "1536m", 2150],
    [1000, "1000m", 1400],
  ])("of %s reaches Spark as %s", (memory, written, total) => {
    const { conf, driver } = submit({ driver: { memory }, sparkConf: { "spark.executor.memory": memory } });
    expect([conf["spark.driver.memory"], conf["spark.executor.memory"]]).toEqual([written, written]);
    expect(driver.resources).toEqual({
      requests: { cpu: "1", memory: `${total}Mi` },
      limits: { memory: `${total}Mi` },
    });
  });

  test("is limited above the request by memoryLimit", () => {
    const { resources } = submit({ driver: { memoryLimit: "2g" } }).driver;
    expect([resources.requests.memory, resources.limits.memory]).toEqual(["1433Mi", "2048Mi"]);
  });
});

describe("precedence", () => {
  const withDefaultsFile = (spec, file) =>
    submit({ sparkConfigMap: "conf", ...spec }, { sparkConfigMapData: { "spark-defaults.conf": file } });

  test("runs from spark-defaults.conf through sparkConf to typed fields, with a warning for each overridden value", () => {
    const { conf, pod, warnings } = withDefaultsFile(
      {
        sparkConf: { "spark.b": "2", "spark.driver.memory": "3g", "spark.driver.cores": "2" },
        driver: { memory: "2g", cores: 2 },
      },
      "spark.a  1 \nspark.b 1\nspark.kubernetes.driver.label.from defaults\nspark.master yarn",
    );
    expect(conf).toMatchObject({ "spark.a": "1", "spark.b": "2", "spark.driver.memory": "2g" });
    expect(conf["spark.master"]).toBe("k8s://https://10.0.0.1:443");
    expect(pod.metadata.labels.from).toBe("defaults");
    expect(warnings).toEqual([
      expect.stringMatching(/^spark.master in spark-defaults.conf of the ConfigMap conf is skipped/),
      'spark.b in spark-defaults.conf of the ConfigMap conf: "1" is overridden by spec.sparkConf["spark.b"]',
      'spec.sparkConf["spark.driver.memory"]: "3g" is overridden by spec.driver.memory',
    ]);
  });

  test("sparkConfigMap is the configuration directory of both roles", () => {
    const { driver, executor, conf } = withDefaultsFile({}, "");
    for (const { env, volumeMounts } of [driver, executor]) {
      expect(env.filter(({ name }) => name === "SPARK_CONF_DIR")).toEqual([
        { name: "SPARK_CONF_DIR", value: "/etc/spark/conf" },
      ]);
      expect(volumeMounts).toContainEqual(expect.objectContaining({ mountPath: "/etc/spark/conf" }));
    }
    expect(conf["spark.executorEnv.SPARK_CONF_DIR"]).toBe("/etc/spark/conf");
  });

  test("no warning quotes text that may be a credential", () => {
    const { warnings } = submit({
      sparkConf: {
        "spark.driver.extraJavaOptions": "-Dkey=hunter2",
        "spark.hadoop.password": "1234",
        "fs.key": "hunter2",
      },
      hadoopConf: { password: "hunter3" },
      driver: { javaOptions: "-Dkey=hunter3" },
    });
    expect(warnings).toHaveLength(4);
    expect(warnings.join()).not.toMatch(/hunter|1234/);
  });

  test("a role's fields beat the properties that Spark applies after the template", () => {
    const { conf, warnings } = submit({
      executor: { schedulerName: "own", nodeSelector: { pool: "own" }, env: [{ name: "A", value: "own" }] },
      sparkConf: {
        "spark.kubernetes.scheduler.name": "conf",
        "spark.kubernetes.executor.node.selector.pool": "conf",
        "spark.executorEnv.A": "conf",
      },
    });
    expect(conf["spark.kubernetes.executor.scheduler.name"]).toBe("own");
    expect(conf["spark.kubernetes.executor.node.selector.pool"]).toBe("own");
    expect(conf["spark.executorEnv.A"]).toBeUndefined();
    expect(warnings).toHaveLength(3);
  });

  test("a role's fields beat its template", () => {
    const container = {
      name: "main",
      volumeMounts: [{ name: "old", mountPath: "/data" }],
      env: [{ name: "A", value: "old" }],
    };
    const spec = {
      affinity: { podAffinity: {} },
      containers: [container, { name: "proxy", image: "old" }],
      volumes: [
        { name: "old", emptyDir: {} },
        { name: "new", emptyDir: {} },
      ],
    };
    const { template, executor } = submit({
      sparkConf: WAREHOUSE,
      volumes: [{ name: "new", hostPath: { path: "/" } }],
      executor: {
        template: { metadata: { creationTimestamp: null }, spec },
        affinity: { nodeAffinity: {} },
        env: [{ name: "A", value: "new" }],
        sidecars: [{ name: "proxy", image: "new" }],
        volumeMounts: [{ name: "new", mountPath: "/data" }],
      },
    });
    expect(template.spec.affinity).toEqual({ nodeAffinity: {} });
    expect(template.spec.containers).toEqual([executor, { name: "proxy", image: "new" }]);
    expect(template.spec.volumes).toContainEqual({ name: "new", hostPath: { path: "/" } });
    expect(executor).toMatchObject({ env: [{ name: "A", value: "new" }], volumeMounts: [{ name: "new" }] });
  });
});

describe("executors", () => {
  const CUSTOMISED = `spark.kubernetes.executor.label.${labelsOf({}).customised}`;

  test("skip the webhook, unless they need it", () => {
    expect(submit().conf[CUSTOMISED]).toBe("true");
    const labels = { [labelsOf({}).customised]: "true" };
    const { conf, pod, template } = submit({
      executor: { memoryLimit: "4g", labels, template: { metadata: { labels } } },
    });
    expect([conf[CUSTOMISED], template.metadata.labels]).toEqual([undefined, undefined]);
    expect(pod.metadata.labels[labelsOf({}).customised]).toBe("true");
  });

  test("keep their template's account and grace period, which Spark would replace", () => {
    const spec = { serviceAccountName: "worker", terminationGracePeriodSeconds: 90 };
    const { template, conf } = submit({ executor: { template: { spec } } });
    expect(template.spec.serviceAccount).toBe("worker");
    expect(conf["spark.kubernetes.executor.terminationGracePeriodSeconds"]).toBe("90");
  });

  test("get a Secret through the template where Spark could not name its volume", () => {
    const { template, conf } = submit({
      sparkConf: WAREHOUSE,
      executor: { secrets: [{ name: "a.b", path: "/ab", secretType: "HadoopDelegationToken" }] },
    });
    expect(template.spec.volumes).toEqual([
      { name: expect.stringMatching(/^a-b-\w{8}-volume$/), secret: { secretName: "a.b" } },
    ]);
    expect(conf["spark.kubernetes.executor.secrets.a.b"]).toBeUndefined();
    expect(conf["spark.executorEnv.HADOOP_TOKEN_FILE_LOCATION"]).toBe("/ab/hadoop.token");
  });

  test("are not forced on dynamic allocation", () => {
    const { conf } = submit({ dynamicAllocation: { enabled: true, minExecutors: 0, shuffleTrackingTimeout: 5 } });
    expect(conf["spark.executor.instances"]).toBeUndefined();
    expect(conf).toMatchObject({
      "spark.dynamicAllocation.minExecutors": "0",
      "spark.dynamicAllocation.shuffleTracking.enabled": "true",
      "spark.dynamicAllocation.shuffleTracking.timeout": "5",
    });
  });
});

describe("scratch volumes", () => {
  const mounts = { volumeMounts: [{ name: "spark-local-dir-1", mountPath: "/scratch" }] };
  const withSource = (source, sparkConf = {}) =>
    submit({ volumes: [{ name: "spark-local-dir-1", ...source }], driver: mounts, executor: mounts, sparkConf });

  test("are passed as properties, so that each executor can have a claim of its own", () => {
    const sparkConf = {
      ...WAREHOUSE,
      ...claim("driver", "spark-local-dir-1", ON_DEMAND),
      ...claim("executor", "spark-local-dir-1", ON_DEMAND),
    };
    const { conf, claims, env, template } = withSource({ persistentVolumeClaim: { claimName: "OnDemand" } }, sparkConf);
    expect(conf).toMatchObject(
      claim("executor", "spark-local-dir-1", { "mount.path": "/scratch", "options.claimName": "OnDemand" }),
    );
    expect(claims).toMatchObject([{ metadata: { labels: { "spark-app-selector": APP_ID } } }]);
    expect([env.SPARK_LOCAL_DIRS, template.spec.volumes]).toEqual(["/scratch", undefined]);
  });

  test.each([{ ephemeral: {} }, { hostPath: { path: "/x", type: "Directory" } }])("go on the pod as %j", (source) => {
    const { pod, template, env } = withSource(source);
    for (const { spec } of [pod, template])
      expect(spec.volumes).toContainEqual({ name: "spark-local-dir-1", ...source });
    expect(env.SPARK_LOCAL_DIRS).toBe("/scratch");
  });
});

describe("monitoring", () => {
  test("adds the agent to the options that a role has, and only to an exposed role", () => {
    const { conf, driver, executor } = submit({
      monitoring: MONITORING,
      sparkConf: { "spark.driver.extraJavaOptions": "-Da=1" },
    });
    expect(conf["spark.driver.extraJavaOptions"]).toBe(
      "-Da=1 -javaagent:/jmx.jar=8090:/etc/metrics/conf/prometheus.yaml",
    );
    expect(driver.ports).toContainEqual({ name: "jmx-exporter", containerPort: 8090, protocol: "TCP" });
    expect([conf["spark.executor.extraJavaOptions"], executor.ports]).toEqual([undefined, undefined]);
  });

  test("needs no ConfigMap when the image has both files", () => {
    const prometheus = { jmxExporterJar: "/jmx.jar", configFile: "/jmx.yaml" };
    const { configMaps, conf } = submit({ monitoring: { ...MONITORING, prometheus, metricsPropertiesFile: "/m" } });
    expect(configMaps).toHaveLength(1);
    expect(conf).toMatchObject({
      "spark.metrics.conf": "/m",
      "spark.driver.extraJavaOptions": "-javaagent:/jmx.jar=8090:/jmx.yaml",
    });
  });

  test("gives both roles the user's sinks without an exporter", () => {
    const { configMaps, driver, executor } = submit({ monitoring: { metricsProperties: "sinks" } });
    expect(configMaps[1]).toMatchObject({
      metadata: { name: "pi-prom-conf" },
      data: { "metrics.properties": "sinks" },
    });
    for (const it of [driver, executor]) expect(it.volumeMounts.at(-1).mountPath).toBe("/etc/metrics/conf");
  });

  test.each([
    ["driver.BlockManager.memory.maxMem_MB", "Value", "spark_driver_BlockManager_memory.maxMem_MB"],
    ["driver.spark.streaming.clicks.latency", "Value", "spark_structured_streaming_driver_latency"],
    ["driver.LiveListenerBus.numEventsPosted", "Count", "spark_driver_LiveListenerBus_numEventsPosted_count"],
    ["1.executor.bytesRead", "Count", "spark_executor_bytesRead_count"],
    ["1.jvm.heap.used", "Value", "spark_executor_jvm_heap.used"],
    ["1.jvm.heap.used, type=gauges", "Value", "spark_executor_jvm_heap.used, type=gauges"],
    ["driver.DAGScheduler.job.allJobs, type=gauges", "Value", "spark_driver_DAGScheduler_job.allJobs"],
    ["driver.app.StreamingMetrics.streaming.receivers, type=gauges", "Value", "spark_streaming_driver_receivers"],
    ["1.executor.threadpool.activeTasks, type=gauges", "Value", "spark_executor_threadpool.activeTasks"],
  ])("exports %s under its usual name", (metric, attribute, name) => {
    const { rules } = JSON.parse(submit({ monitoring: MONITORING }).configMaps[1].data["prometheus.yaml"]);
    const bean = `metrics<name=jobs.pi.${metric}><>${attribute}`;
    const rule = rules.find(({ pattern }) => new RegExp(pattern).test(bean));
    expect(bean.replace(new RegExp(rule.pattern), `${rule.labels.app_id} ${rule.name}`)).toBe(`pi ${name}`);
  });
});

test("nonsense inside Kubernetes' types is refused or passed on, and never crashes", async () => {
  const keys = [
    "metadata",
    "spec",
    "labels",
    "containers",
    "initContainers",
    "volumes",
    "name",
    "env",
    "value",
    "args",
  ];
  const more = ["ports", "resources", "limits", "volumeMounts", "mountPath", "securityContext", "emptyDir", "hostPath"];
  const { model } = fc.letrec((tie) => ({
    model: fc.dictionary(fc.constantFrom(...keys, ...more), tie("value"), { maxKeys: 3 }),
    value: fc.oneof(
      { maxDepth: 4 },
      fc.constantFrom(null, 1, "a", "spark-local-dir-1"),
      tie("model"),
      fc.array(tie("model"), { maxLength: 2 }),
    ),
  }));
  const named = model.map((it) => ({ ...it, name: "spark-local-dir-1", mountPath: "/a" }));
  const podSpec = fc.oneof(
    model,
    model.map((it) => ({ containers: [it] })),
  );
  const role = fc.record(
    {
      template: podSpec.map((spec) => ({ spec })),
      ...Object.fromEntries(["env", "sidecars", "volumeMounts", "tolerations"].map((key) => [key, fc.tuple(named)])),
    },
    { requiredKeys: [] },
  );
  await fc.assert(
    fc.property(fc.record({ driver: role, executor: role, volumes: fc.tuple(named) }), (spec) => {
      try {
        submit(spec);
      } catch (error) {
        if (!(error instanceof InvalidInput)) throw error;
      }
    }),
    { seed: 1, numRuns: 500 },
  );
});
