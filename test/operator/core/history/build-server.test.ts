import fc from "fast-check";
import { declareServer } from "../../../../components/manifests/declared-server";
import { checkServer } from "../../../../operator/core/history/check";
import { mergePod } from "../../../../operator/core/pods/strategic-merge";
import { settingsFor } from "../../../support/config";
import { holds } from "../../../support/property";
import { built, onS3, serverOf, withConfig } from "./servers";

const names = (objects: any[]) => objects.map(({ metadata }) => metadata.name);
const S3A = "spark.hadoop.fs.s3a";

test("a bare server is one group with a claim, and no route, budget or cleaning", () => {
  const server = built({});
  expect(server.objects.map(({ kind }) => kind)).toEqual([
    "PersistentVolumeClaim",
    "ConfigMap",
    "Deployment",
    "Service",
  ]);
  expect(server.one("Deployment").spec.replicas).toBe(1);
  expect(server.one("Service").spec).toMatchObject({ type: "ClusterIP", ports: [{ name: "http", port: 18080 }] });
  expect(server.container()).toMatchObject({
    image: "apache/spark:4.1.2",
    imagePullPolicy: "IfNotPresent",
    readinessProbe: {},
  });
  expect(server.conf()).toEqual({
    "spark.history.fs.logDirectory": "file:/tmp/spark-events",
    "spark.history.fs.eventLog.rolling.onDemandLoadEnabled": "false",
    "spark.history.ui.port": "18080",
  });
  expect(server.all("PersistentVolumeClaim")[0].spec).toEqual({
    accessModes: ["ReadWriteOnce"],
    resources: { requests: { storage: "10Gi" } },
  });
});

test("image, the service account and the stack's common settings", () => {
  const spec = {
    image: { repository: "team/spark", tag: 4, pullPolicy: "Never" },
    clusterConfig: { serviceAccountName: "cloud" },
  };
  const common = {
    imageRegistry: "mirror.example",
    imagePullSecrets: ["pull"],
    labels: { a: "b" },
    annotations: { c: "d" },
  };
  expect(built(spec, { common }).one("Deployment").spec.template).toMatchObject({
    metadata: { labels: { a: "b" }, annotations: { c: "d" } },
    spec: {
      serviceAccountName: "cloud",
      imagePullSecrets: [{ name: "pull" }],
      containers: [{ image: "mirror.example/team/spark:4", imagePullPolicy: "Never" }],
    },
  });
});

test.each([
  ["external-unstable", "NodePort"],
  ["external-stable", "LoadBalancer"],
])("listenerClass %s", (listenerClass, type) =>
  expect(built({ clusterConfig: { listenerClass } }).one("Service").spec.type).toBe(type),
);

describe("ingress", () => {
  const routed = (ingress: object, rest = {}, stack = {}) => built({ clusterConfig: { ingress }, ...rest }, stack);
  const urls = (server: any) => server.urls.map(({ url }: any) => url.href);

  test("has a default host, and can be turned off", () => {
    expect(urls(routed({}))).toEqual(["http://spark-history-server.example.com"]);
    expect(routed({ enabled: false }).all("Ingress")).toEqual([]);
  });

  test("host, path, tls, class and annotations, with the stack's enforced ones", () => {
    const ingress = {
      host: "h.example",
      path: "logs",
      tls: { secretName: "tls" },
      className: "own",
      annotations: { a: "b" },
    };
    const server = routed(ingress, {}, { ui: { enforcedAnnotations: { sso: "on" } } });
    expect(urls(server)).toEqual(["https://h.example/logs"]);
    expect(server.conf()).toMatchObject({ "spark.ui.proxyBase": "/logs", "spark.ui.proxyRedirectUri": "/" });
    expect(server.one("Ingress")).toMatchObject({
      metadata: { annotations: { a: "b", sso: "on" } },
      spec: { ingressClassName: "own", tls: [{ secretName: "tls" }], rules: [{ host: "h.example" }] },
    });
  });

  test("a Gateway", () =>
    expect(routed({ gateway: { name: "g" } }).one("HTTPRoute").spec.parentRefs).toEqual([{ name: "g" }]));

  test("each group has a URL of its own", () => {
    const groups = { sparkHistory: { roleGroups: { big: {}, default: {} } } };
    expect(urls(routed({ host: "h" }, groups))).toEqual(["http://h", "http://big-h"]);
    expect(urls(routed({ host: "h", path: "/p" }, groups))).toEqual(["http://h/p", "http://h/p-big"]);
  });
});

describe("S3", () => {
  test("an inline bucket becomes properties, and its prefix is created first", () => {
    const inline = { bucket: "b", endpoints: "store:9000", region: "eu-1", ssl: true, pathStyle: true };
    const server = built(onS3({ inline, maxConnect: 7 }));
    expect(server.conf()).toMatchObject({
      "spark.history.fs.logDirectory": "s3a://b/logs",
      [`${S3A}.endpoint`]: "store:9000",
      [`${S3A}.endpoint.region`]: "eu-1",
      [`${S3A}.connection.ssl.enabled`]: "true",
      [`${S3A}.path.style.access`]: "true",
      [`${S3A}.connection.maximum`]: "7",
    });
    expect(server.pod().initContainers[0].args).toEqual(
      expect.arrayContaining(["-Dfs.s3a.endpoint=store:9000", "-mkdir", "s3a://b/logs"]),
    );
    expect([server.all("PersistentVolumeClaim"), server.secret, server.env().AWS_ACCESS_KEY_ID]).toEqual([
      [],
      undefined,
      undefined,
    ]);
  });

  test("defaults, and pathStyle_access", () =>
    expect(built(onS3({ inline: { bucket: "b", endpoints: "e" }, pathStyle_access: true })).conf()).toMatchObject({
      [`${S3A}.endpoint.region`]: "us-east-1",
      [`${S3A}.connection.ssl.enabled`]: "false",
      [`${S3A}.path.style.access`]: "true",
      [`${S3A}.connection.maximum`]: "20",
    }));

  test("keys reach the pod only from a Secret", () => {
    const server = built(onS3({ inline: { bucket: "b", accessKey: "AKID", secretKey: "hunter2" } }));
    expect(server.secret!.data).toEqual({ ACCESS_KEY: btoa("AKID"), SECRET_KEY: btoa("hunter2") });
    expect(server.env().AWS_SECRET_ACCESS_KEY).toEqual({ name: "h-history-credentials", key: "SECRET_KEY" });
    expect(JSON.stringify(server.objects)).not.toMatch(/AKID|hunter2/);
    expect(built(onS3({ inline: { bucket: "b", existSecret: "own" } })).env().AWS_ACCESS_KEY_ID).toEqual({
      name: "own",
      key: "ACCESS_KEY",
    });
  });

  test("dir may be a full URI", () => {
    const server = withConfig({ eventLog: { dir: "gs://b/$(HOME)" } });
    expect(server.conf()["spark.history.fs.logDirectory"]).toBe("gs://b/$(HOME)");
    expect(server.pod().initContainers[0].args.at(-1)).toBe("gs://b/$$(HOME)");
  });
});

describe("role groups", () => {
  test("a group's config is merged over the role's, and defaults come last", () => {
    const config = {
      size: "5Gi",
      nodeSelector: { a: "1" },
      resources: { cpu: { min: "100m", max: 1 } },
      history: { fsCleaner: { maxNum: 9 }, fsEventLogRollingMaxFiles: 4 },
    };
    const own = {
      nodeSelector: { b: "2" },
      resources: { cpu: { min: 0.5 } },
      history: { fsCleaner: { maxAge: "1d" }, fsEnentLogRollingMaxFiles: 3 },
    };
    const server = built({ sparkHistory: { config, roleGroups: { g: { config: own } } } });
    expect(server.pod("g").nodeSelector).toEqual({ a: "1", b: "2" });
    expect(server.container("g").resources).toMatchObject({ requests: { cpu: "0.5" }, limits: { cpu: "1" } });
    expect(server.all("PersistentVolumeClaim")[0].spec.resources.requests.storage).toBe("5Gi");
    expect(server.conf("g")).toMatchObject({
      "spark.history.fs.cleaner.maxNum": "9",
      "spark.history.fs.cleaner.maxAge": "1d",
      "spark.history.fs.eventLog.rolling.maxFilesToRetain": "3",
    });
  });

  test("the four overrides, the group's over the role's", () => {
    const overrides = (value: string, own: string) => ({
      commandArgsOverrides: [value],
      envOverrides: { BOTH: value, [own]: "1", SPARK_CONF_DIR: value },
      configOverrides: { "spark-defaults.conf": { "spark.both": value, [`spark.${own}`]: 1 } },
      podOverride: {
        metadata: { labels: { [own]: "1" } },
        spec: { containers: [{ name: "spark-history", workingDir: value }] },
      },
    });
    const server = built({
      sparkHistory: { ...overrides("role", "R"), roleGroups: { default: overrides("group", "G") } },
    });
    expect(server.container()).toMatchObject({ command: ["group"], workingDir: "group", image: "apache/spark:4.1.2" });
    expect(server.container().args).toBeUndefined();
    expect(server.env()).toMatchObject({ BOTH: "group", R: "1", G: "1", SPARK_CONF_DIR: "group" });
    expect(server.conf()).toMatchObject({ "spark.both": "group", "spark.R": "1", "spark.G": "1" });
    expect(server.one("Deployment").spec.template.metadata.labels).toMatchObject({ R: "1", G: "1" });
  });

  test("a property's value is preserved exactly, and changing it rolls the pods", () =>
    holds(
      fc.property(fc.string({ unit: "binary", minLength: 1 }), (value) => {
        const [plain, changed] = ["", value].map((each) =>
          built({ sparkHistory: { configOverrides: { "spark-defaults.conf": { "spark.x": each } } } }),
        );
        expect(changed.conf()["spark.x"]).toBe(value);
        expect(changed.one("Deployment").spec.template).not.toEqual(plain.one("Deployment").spec.template);
      }),
    ));

  test("groups share the claim of their directory", () => {
    const server = built({
      sparkHistory: { roleGroups: { a: {}, b: {}, c: { config: { eventLog: { dir: "/other" } } } } },
    });
    const reservationKey = (group: string) =>
      server.pod(group).volumes.find(({ name }: any) => name === "event-logs").persistentVolumeClaim.claimName;
    expect(names(server.all("PersistentVolumeClaim"))).toEqual([reservationKey("a"), reservationKey("c")]);
    expect(reservationKey("b")).toBe(reservationKey("a"));
    expect(reservationKey("a")).toBe("h-logs-f4405c98");
  });

  test("exactly one replica cleans a directory, and each group keeps its replicas", () =>
    holds(
      fc.property(fc.array(fc.nat(3), { minLength: 1, maxLength: 4 }), (counts) => {
        const roleGroups = Object.fromEntries(counts.map((replicas, index) => [`g${index}`, { replicas }]));
        const server = built({ sparkHistory: { config: { history: { fsCleaner: {} } }, roleGroups } });
        const cleaning = server
          .all("Deployment")
          .filter(({ metadata }) => server.conf(metadata.name.slice(2))["spark.history.fs.cleaner.enabled"]);
        expect(cleaning.map(({ spec }) => spec.replicas)).toEqual([Math.min(1, Math.max(...counts))]);
        expect(counts.map((_, index) => server.one("Deployment", `g${index}`).spec.replicas)).toEqual(counts);
      }),
    ));

  test("no pod is under two budgets", () => {
    const roleGroups = { a: { config: { podDisruptionBudget: { minAvailable: 1 } } }, b: {} };
    const budgets = built({ sparkHistory: { podDisruptionBudget: { maxUnavailable: 2 }, roleGroups } }).all(
      "PodDisruptionBudget",
    );
    expect(budgets).toMatchObject([
      { metadata: { name: "h-a" }, spec: { minAvailable: 1, selector: { matchExpressions: [{ values: ["a"] }] } } },
      { metadata: { name: "h" }, spec: { maxUnavailable: 2, selector: { matchExpressions: [{ values: ["b"] }] } } },
    ]);
  });
});

describe("config", () => {
  test("placement and the shutdown time", () => {
    const placement = { affinity: { nodeAffinity: {} }, tolerations: [{ operator: "Exists" }] };
    expect(withConfig({ ...placement, gracefulShutdownTimeout: "1m30.2s" }).pod()).toMatchObject({
      ...placement,
      terminationGracePeriodSeconds: 91,
    });
  });

  test.each([
    ["612Mi", "612Mi", "356m"],
    ["4Gi", "4Gi", "3072m"],
    ["4g", "4Gi", "3072m"],
    ["2G", "2G", "1430m"],
  ])("a memory limit of %s is %s, with a heap of %s", (limit, memory, heap) => {
    const server = withConfig({ resources: { memory: { limit } } });
    expect([server.container().resources.limits.memory, server.env().SPARK_DAEMON_MEMORY]).toEqual([memory, heap]);
  });

  test("storage", () => {
    const claim = (config: object) => withConfig(config).all("PersistentVolumeClaim")[0];
    expect(claim({ storageClass: "slow" }).spec.storageClassName).toBe("slow");
    expect(
      claim({ size: "1Gi", storageClass: "slow", resources: { storage: { capacity: "2Gi", storageClass: "fast" } } })
        .spec,
    ).toMatchObject({
      storageClassName: "fast",
      resources: { requests: { storage: "2Gi" } },
    });
    expect(claim({ eventLog: { accessModes: ["ReadWriteMany"] } }).spec.accessModes).toEqual(["ReadWriteMany"]);
    expect([{}, { keepClaim: false }].map((eventLog) => claim({ eventLog }).metadata.annotations)).toEqual([
      { "sparkoperator.k8s.io/kept-for": "h" },
      undefined,
    ]);
    expect(claim({ eventLog: { existingClaim: "own" } })).toBeUndefined();
    expect(withConfig({ eventLog: { existingClaim: "own" } }).pod().volumes).toContainEqual({
      name: "event-logs",
      persistentVolumeClaim: { claimName: "own" },
    });
  });

  test("logging", () => {
    const sparkHistory = {
      console: { level: "warn" },
      file: { level: "DEBUG" },
      loggers: { "org.apache": { level: "ERROR" } },
    };
    expect(withConfig({ logging: { sparkHistory } }).log4j()).toMatchObject({
      "rootLogger.level": "DEBUG",
      "rootLogger.appenderRef.console.level": "WARN",
      "rootLogger.appenderRef.file.level": "DEBUG",
      "logger.l0.name": "org.apache",
      "logger.l0.level": "ERROR",
    });
    expect(
      withConfig({ logging: { sparkHistory: { loggers: { ROOT: { level: "WARN" } } } } }).log4j()["rootLogger.level"],
    ).toBe("WARN");
  });

  test("stopped keeps everything but the replicas", () => {
    const server = built({ clusterOperation: { stopped: true } });
    expect(server.one("Deployment").spec.replicas).toBe(0);
    expect(names(server.objects)).toEqual(names(built({}).objects));
  });
});

const groups = (a: object, b: object) => ({ sparkHistory: { roleGroups: { a: { config: a }, b: { config: b } } } });

test.each([
  [{ sparkHistory: { config: { eventLog: { mountMode: "s3" } } } }, "needs a bucket"],
  [onS3({ inline: { bucket: "b", accessKey: "a" } }), "only one of accessKey and secretKey"],
  [{ sparkHistory: { config: { eventLog: { dir: "/" } } } }, "is not a valid log directory"],
  [{ sparkHistory: { config: { eventLog: { enabled: true, namespaces: ["b"] } } } }, "cannot work with a volume"],
  [{ sparkHistory: { config: { resources: { memory: { limit: "64Mi" } } } } }, "at least 384Mi"],
  [{ sparkHistory: { podDisruptionBudget: { minAvailable: 1, maxUnavailable: 1 } } }, "exactly one of"],
  [
    { sparkHistory: { podOverride: { spec: { containers: [{ name: "main" }] } } } },
    "use the server's container name, spark-history",
  ],
  [groups({ size: "1Gi" }, { size: "2Gi" }), "has different storage settings"],
  [groups({ history: { fsCleaner: {} } }, { history: { fsCleaner: { maxAge: "30d" } } }), "make them equal"],
  [
    groups({ eventLog: { enabled: true } }, { eventLog: { enabled: true, dir: "/b" } }),
    "collects event logs in another directory",
  ],
])("%j is refused", (spec, message) => expect(() => built(spec)).toThrow(message));

test.each([
  [{ sparkHistory: { config: { eventLog: { enabled: true } } } }, "ReadWriteMany"],
  [{ clusterConfig: { s3Bucket: { reference: "b" } } }, "set eventLog.mountMode to s3"],
  [{ clusterConfig: { ingress: { path: "/history" } } }, "such as spark-history"],
])("%j gets a warning", (spec, text) =>
  expect(checkServer(serverOf(spec), settingsFor()).warnings).toEqual([expect.stringContaining(text)]),
);

test.each([
  [
    false,
    {
      envOverrides: { DB_PASSWORD: "hunter2" },
      configOverrides: { "spark-defaults.conf": { [`${S3A}.secret.key`]: "hunter2" } },
    },
  ],
  [true, { envOverrides: { ANY: "hunter2" }, configOverrides: { "spark-defaults.conf": { "spark.any": "hunter2" } } }],
  [true, { commandArgsOverrides: ["hunter2"], podOverride: { metadata: { annotations: { a: "hunter2" } } } }],
])("a preview contains no secret (marked as one: %s, %j)", (hasSecrets, overrides) => {
  const spec = onS3({ inline: { bucket: "b", accessKey: "hunter2", secretKey: "hunter2" } });
  const server = serverOf({ ...spec, sparkHistory: { ...spec.sparkHistory, ...overrides } });
  const { secrets, ...shown } = declareServer(server, server, { ...settingsFor(), hasSecrets });
  expect(JSON.stringify(shown)).not.toMatch(new RegExp(`hunter2|${btoa("hunter2")}`));
  expect(Object.keys({ ...shown.objects, ...secrets })).toEqual(
    expect.arrayContaining(["Deployment/h-default", "SparkHistoryServer/h", "Secret/h-history-credentials"]),
  );
});

test.each<[any, any, any]>([
  [
    { env: [{ name: "a", value: "1" }] },
    { env: [{ name: "b" }, { name: "a", value: "2" }] },
    { env: [{ name: "a", value: "2" }, { name: "b" }] },
  ],
  [{ env: [{ name: "a" }, { name: "b" }] }, { env: [{ name: "a", $patch: "delete" }] }, { env: [{ name: "b" }] }],
  [{ env: [{ name: "a" }] }, { env: [{ $patch: "replace" }, { name: "b" }] }, { env: [{ name: "b" }] }],
  [{ tolerations: [{ key: "a" }] }, { tolerations: [{ key: "b" }] }, { tolerations: [{ key: "b" }] }],
  [
    { volumes: [{ name: "v", emptyDir: {} }] },
    { volumes: [{ name: "v", nfs: {} }] },
    { volumes: [{ name: "v", nfs: {} }] },
  ],
  [
    { securityContext: { runAsUser: 1, fsGroup: 1 } },
    { securityContext: { runAsUser: null } },
    { securityContext: { fsGroup: 1 } },
  ],
])("a pod override merges as Kubernetes would: %j with %j", (base, patch, result) =>
  expect(mergePod(base, patch)).toEqual(result),
);
