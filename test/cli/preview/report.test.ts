import fc from "fast-check";
import { impactsOf } from "../../../cli/preview/impacts";
import { failureText } from "../../../cli/preview/plan/pulumi-cli";
import { buildReport, exitCodeOf } from "../../../cli/preview/report";
import { narrowingsOf, type Unserved } from "../../../cli/preview/plan/unserved";
import { declareServer } from "../../../components/manifests/declared-server";
import { serverOf } from "../../operator/core/history/servers";
import { example } from "../../support/applications";
import { settingsFor } from "../../support/config";
import { holds } from "../../support/property";
import { install, previewOf, reconfigured, result, textsOf, type Resource } from "./previews";

const job = (spec: object = {}) => ({
  metadata: { namespace: "etl", name: "pi" },
  spec: { ...example("pi").spec, ...spec },
});
const operator = (image: string, replicas = 1) => ({
  metadata: { name: "op" },
  spec: { replicas, template: { spec: { containers: [{ name: "operator", image }] } } },
});
const portal = (login?: object) => ({
  metadata: { name: "spark-operator-portal" },
  spec: {
    template: { spec: { containers: [{ env: [{ name: "PORTAL_SETTINGS", value: JSON.stringify({ login }) }] }] } },
  },
});
const settings = (urlFormat: string) => ({
  data: { "settings.json": JSON.stringify({ ...settingsFor(), ui: { ...settingsFor().ui, urlFormat } }) },
});
const crd = (schema: object = {}) => ({
  metadata: { name: "sparkapplications.sparkoperator.k8s.io" },
  spec: { versions: [{ name: "v1", schema }] },
});

function server(config: object = {}, rest: object = {}) {
  const spec = serverOf({ sparkHistory: { config }, ...rest });
  return { name: "h", namespace: "etl", ...declareServer(spec, spec, { ...settingsFor(), hasSecrets: false }) };
}

const cleaned = (fsCleaner: object) => server({ history: { fsCleaner } });
const at = (host: string) => server({}, { clusterConfig: { ingress: { host } } });

test.each<[Resource, number, string[]]>([
  [{ kind: "SparkApplication", before: job(), after: job({ arguments: ["9"] }) }, 2, ["Reruns the job `etl/pi`"]],
  [
    { kind: "SparkApplication", before: job(), after: job({ sparkUIOptions: { servicePort: 80 } }) },
    2,
    ["without a rerun"],
  ],
  [{ kind: "SparkApplication", before: job(), after: job({ suspend: true }) }, 2, ["Suspends the job"]],
  [{ kind: "SparkApplication", before: job(), live: job({ image: "edited" }), after: job() }, 2, ["Reruns"]],
  [{ kind: "SparkApplication", before: job(), live: null, after: job() }, 2, ["Runs the job `etl/pi` again"]],
  [{ kind: "SparkApplication", before: job() }, 3, ["Deletes the job"]],
  [{ kind: "Deployment", before: operator("a"), after: operator("b") }, 2, ["Restarts the operator"]],
  [{ kind: "Deployment", before: operator("a"), after: operator("a", 2) }, 2, []],
  [
    { kind: "Deployment", before: portal({ clientId: "a" }), after: portal({ clientId: "b" }) },
    2,
    ["`clientId` of the portal's login", "Restarts"],
  ],
  [{ kind: "Deployment", before: portal({}), after: portal() }, 2, ["Opens the portal without a login", "Restarts"]],
  [{ kind: "Deployment", before: portal() }, 2, ["Removes the portal"]],
  [
    { kind: "ConfigMap", before: settings("a/{{$appName}}"), after: settings("b/{{$appName}}") },
    2,
    ["to `b/{{$appName}}`"],
  ],
  [{ kind: "CustomResourceDefinition", before: crd() }, 3, ["and its 12 applications"]],
  [{ kind: "CustomResourceDefinition", before: crd(), retainOnDelete: true }, 2, ["Leaves the CRDs"]],
  [{ kind: "SparkHistoryServer", before: at("a"), after: at("b") }, 2, ["from `http://a` to `http://b`"]],
  [
    { kind: "SparkHistoryServer", before: server(), after: server({ history: { fsCleaner: {} } }) },
    3,
    ["Deletes event logs", "Restarts the history server"],
  ],
  [
    { kind: "SparkHistoryServer", before: server({ history: { fsCleaner: {} } }), after: server() },
    2,
    ["Restarts the history server"],
  ],
  [
    { kind: "SparkHistoryServer", before: cleaned({ maxAge: "30d", maxNum: 50 }), after: cleaned({ maxAge: "900h" }) },
    2,
    ["Restarts"],
  ],
  [
    { kind: "SparkHistoryServer", before: cleaned({ maxAge: "30d" }), after: cleaned({ maxAge: "700h" }) },
    3,
    ["Deletes event logs", "Restarts"],
  ],
  [
    { kind: "SparkHistoryServer", before: cleaned({ maxAge: "30d" }), after: cleaned({ maxNum: 9 }) },
    3,
    ["Deletes event logs", "Restarts"],
  ],
  [{ kind: "SparkHistoryServer", before: server() }, 2, ["Removes the history server"]],
  [
    { kind: "SparkHistoryServer", before: server({ eventLog: { keepClaim: false } }) },
    3,
    ["Deletes the event logs of `etl/h`", "Removes"],
  ],
])("%#: a change of a $kind says what it means", (resource, exitCode, meanings) => {
  const stack = result([resource]);
  expect(stack.impacts.map(({ text }) => text)).toEqual(meanings.map((text) => expect.stringContaining(text)));
  expect(exitCodeOf([stack])).toBe(exitCode);
});

describe("changed requirements", () => {
  const needing = (...requirements: string[]) => job({ deps: { requirements } });
  const reportOf = (resource: Resource) => buildReport([result([resource])]);

  test("are shown by package, with the rerun, and without hashes or credentials", () => {
    const report = reportOf({
      kind: "SparkApplication",
      before: needing("same", "Pandas==2.1", "gone", "six==1 --hash=sha256:aa", "tiktoken==0.5"),
      after: needing(
        "a @ https://me:hunter2@host/a.whl",
        "same",
        "pandas==2.2",
        "six==1 --hash=sha256:bb",
        "tiktoken==0.6",
      ),
    });
    expect(report.match(/^[-+!] .*/gm)).toEqual([
      "- Changes the requirements of the job `etl/pi`: `a @ https://me:[masked]@host/a.whl` (new), " +
        "`Pandas==2.1` → `pandas==2.2`, `six==1` → `six==1, with other hashes or credentials`, " +
        "`tiktoken==0.5` → `tiktoken==0.6`, `gone` (removed).",
      "- Reruns the job `etl/pi`, stopping its present run.",
      "! SparkApplication etl/pi",
      '+   spec.deps.requirements: "a @ https://me:[masked]@host/a.whl"',
      '!   spec.deps.requirements: "Pandas==2.1" → "pandas==2.2"',
      '!   spec.deps.requirements: "six==1" → "six==1, with other hashes or credentials"',
      '!   spec.deps.requirements: "tiktoken==0.5" → "tiktoken==0.6"',
      '-   spec.deps.requirements: "gone"',
    ]);
  });

  test("are shown for a schedule that had none, and apply from its next run", () => {
    const schedule = ({ metadata, spec }: any) => ({ metadata, spec: { schedule: "@daily", template: spec } });
    const report = reportOf({
      kind: "ScheduledSparkApplication",
      before: schedule(job()),
      after: schedule(needing("a", "b")),
    });
    expect(report).toContain(
      "of the schedule `etl/pi`: `a` (new), `b` (new).\n- Changes the schedule `etl/pi` from its next run",
    );
    expect(report).toContain('+   spec.template.deps.requirements: "a"\n+   spec.template.deps.requirements: "b"');
  });
});

test("drift stands apart from the proposed change", () => {
  const [, proposed, drift] = buildReport([
    result([{ kind: "Deployment", before: operator("a"), live: operator("a", 5), after: operator("b") }]),
  ]).split("```diff");
  expect(proposed).toContain('spec.template.spec.containers[operator].image: "a" → "b"');
  expect(proposed).not.toContain("replicas");
  expect(drift).toContain("spec.replicas: 1 → 5");
  expect(drift).not.toContain("image");
});

test("a CRD's schema and the bundle fold to a line each, and a secret shows only that it changes", () => {
  const schema = (type: string) =>
    Object.fromEntries(Array.from({ length: 50 }, (_, index) => [`field${index}`, type]));
  const bundle = (hash: string) => ({
    metadata: { namespace: "ns", name: `spark-operator-bundle-${hash}` },
    data: "[secret]",
  });
  const encrypted = {
    "4dabf18193072939515e22adb298388d": "1b47061264138c4ac30d75fd1eb44270",
    ciphertext: "c1phertext",
  };
  const report = buildReport([
    result([
      { kind: "CustomResourceDefinition", before: crd(schema("a")), after: crd(schema("b")) },
      { kind: "Secret", before: bundle("old") },
      { kind: "Secret", after: bundle("new") },
      {
        kind: "Secret",
        before: { data: encrypted },
        live: { data: "[secret]" },
        after: { data: "[secret]" },
        diffReasons: ["data"],
      },
    ]),
  ]);
  expect(report.split("```")[1].split("\n").slice(1, -1)).toEqual([
    "! CustomResourceDefinition sparkapplications.sparkoperator.k8s.io",
    "!   its schema, in 50 places",
    "+ Secret ns/spark-operator-bundle-new (the operator's code)",
    "! Secret r3",
    "!   data: a secret value, changed here or in the cluster",
  ]);
});

test("no text of a user's gets out of its code block", () =>
  holds(
    fc.property(
      fc.array(fc.constantFrom("`", "```", "\n", "\r", "@team", "<img>", "# ")).map((parts) => parts.join("")),
      (text) => {
        const report = buildReport([
          result([{ kind: "Role", before: {}, after: { [`key${text}`]: text } }]),
          { stack: "other", failure: `failed ${text}` },
        ]);
        const outside = report.replace(/^(`{3,})\w+\n[^]*?\n\1$/gm, "");
        expect(outside).not.toMatch(/@team|<img>|```/);
      },
    ),
  ));

test("any number of changes fits a comment, with the destructive ones first", () => {
  const many = Array.from({ length: 400 }, (_, index) => ({
    kind: "SparkApplication",
    before: job(),
    live: job({ image: "x".repeat(500) }),
    after: index < 399 ? job({ arguments: ["y".repeat(500)] }) : undefined,
  }));
  const stack = result(many);
  const report = buildReport(Array.from({ length: 20 }, () => ({ ...stack, stack: "s".repeat(100) })));
  expect(report.length).toBeLessThan(65_000);
  expect(report.match(/\*\*Destructive:\*\* Deletes the job/g)).toHaveLength(20);
  expect(report).toContain("more lines");
});

test("a failure is reported as one, and outweighs any other result", () => {
  const results = [
    result([{ kind: "SparkApplication", before: job() }]),
    { stack: "broken", failure: "no route to host" },
  ];
  expect(buildReport(results)).toMatch(/`broken` \| \*\*Preview failed\*\*[^]*no route to host/);
  expect([exitCodeOf(results), exitCodeOf([result([])])]).toEqual([1, 0]);
});

test("a setting that changes along with the operator's version is still shown", () => {
  const report = buildReport([
    result([
      { kind: "ConfigMap", after: { metadata: { name: "settings-2" }, ...settings("b/{{$appName}}") } },
      { kind: "ConfigMap", before: { metadata: { name: "settings-1" }, ...settings("a/{{$appName}}") } },
    ]),
  ]);
  expect(report).toContain("Changes the URL of each job's UI");
  expect(report).toContain("! ConfigMap settings-2 (replaced)");
  expect(report).toContain('urlFormat: "a/{{$appName}}" → "b/{{$appName}}"');
});

describe("credentials that are not Pulumi secrets", () => {
  const reportOf = (before: object, after: object, kind = "SparkConnect") =>
    buildReport([result([{ kind, before, after }])]);

  test.each<(value: string) => object>([
    (value) => ({ hadoopConf: { "fs.s3a.secret.key": value } }),
    (value) => ({ hadoopConf: { "fs.azure.account.key.store.dfs.core.windows.net": value } }),
    (value) => ({ env: [{ name: "DB_PASSWORD", value }] }),
    (value) => ({ env: [{ name: "API_TOKEN", value }, { name: "API_TOKEN" }] }),
    (value) => ({ jars: [`https://me:${value}@repo/a.jar`] }),
    (value) => ({ jars: [`https://me:a@${value}@repo/a.jar`] }),
    (value) => ({ url: `jdbc:postgresql://db/sales?user=me&password=${value}&ssl=true` }),
    (value) => ({ javaOptions: `-Xss4m -Djavax.net.ssl.keyStorePassword=${value}` }),
    (value) => ({ arguments: ["--password", value] }),
    (value) => ({ arguments: ["--conf", `spark.authenticate.secret=${value}`] }),
    (value) => ({ script: `login --token '${value} ${value}'` }),
    (value) => ({ annotation: JSON.stringify({ secretKey: value, env: [{ name: "TOKEN", value }] }) }),
    (value) => ({ data: { "spark-defaults.conf": `spark.ssl.keyPassword ${value}` } }),
  ])("%#: are masked when changed, added or removed, with advice", (holding) => {
    const [first, second] = [{ spec: holding("hunter1") }, { spec: holding("hunter2") }];
    for (const report of [reportOf(first, second), reportOf({}, second), reportOf(first, {})]) {
      expect(report).not.toContain("hunter");
      expect(report).toMatch(/^[-+!] {3}spec.*\[masked\][^]*pulumi config set --secret/m);
    }
  });

  test.each([
    { secretName: "shown" },
    { existSecret: "shown" },
    { imagePullSecrets: ["shown"] },
    { env: [{ name: "PASSWORD", valueFrom: { secretKeyRef: { name: "shown", key: "password" } } }] },
    { hadoopConfFrom: { "fs.s3a.secret.key": { name: "shown", key: "key" } } },
    { secrets: [{ name: "shown", path: "/mnt", secretType: "Generic" }] },
    { "fs.s3a.aws.credentials.provider": "shown" },
    { "spark.kubernetes.driver.secretKeyRef.TOKEN": "shown:key" },
    { url: "abfss://shown@store:443/a" },
  ])("%j is not one", (spec) => {
    expect(reportOf({}, { spec })).toContain("shown");
    expect(reportOf({}, { spec })).not.toContain("masked");
  });

  test("are masked in an impact", () => {
    const report = reportOf(settings("https://me:hunter1@a"), settings("b"), "ConfigMap");
    expect(report).not.toContain("hunter");
    expect(report).toContain("Changes the URL");
  });

  test("are masked in a failure, even without their key", () => {
    const message = 'error: Invalid value: "hunter1" at s3a://me:hunter2@logs, with password=hunter3';
    const config = { "spark-operator:applications": JSON.stringify({ a: { secretKey: "hunter1" } }) };
    const failure = failureText({ config, diagnostics: [{ severity: "error", message }] }, `${message}\n`);
    const report = buildReport([{ stack: "prod", failure }]);
    expect(report).not.toContain("hunter");
    expect(report.match(/Invalid value/g)).toHaveLength(1);
  });

  test.each([
    'secrets "keys" is forbidden: User "me" cannot get resource "secrets"',
    "getting credentials: exec: executable aws not found",
    "urn:pulumi:a::b::kubernetes:core/v1:Secret::keys failed",
  ])("the failure %j is shown whole", (failure) => expect(buildReport([{ stack: "a", failure }])).toContain(failure));

  test("inputs that an earlier version stored unencrypted are hidden", () => {
    const plain = { cluster: { kubeconfig: "hunter1" }, secrets: { "Secret/s3": { data: { a: "hunter2" } } } };
    const hidden = { cluster: { kubeconfig: "[secret]" }, secrets: "[secret]" };
    for (const after of [hidden, {}]) expect(reportOf(plain, after, "SparkHistoryServer")).not.toContain("hunter");
  });
});

describe("namespaces that the operator stops serving", () => {
  const both = { jobNamespaces: ["etl", "ads"] };
  const team = (name: string) => ({ jobNamespaces: { selector: { matchLabels: { team: name } } } });

  test.each<[object, object | undefined, object[]]>([
    [both, { jobNamespaces: ["ads", "etl", "new"] }, []],
    [both, { jobNamespaces: ["ads"] }, [{ names: ["etl"], losesSelector: false }]],
    [both, undefined, [{ names: ["etl", "ads"] }]],
    [both, { ...both, crds: { groupPrefix: "other" } }, [{ names: ["etl", "ads"] }]],
    [team("a"), team("a"), []],
    [team("a"), team("b"), [{ losesSelector: true }]],
  ])("from %j to %j", (before, after, narrowings) => {
    const preview = previewOf([{ kind: "ConfigMap", before: install(before), after: after && install(after) }]);
    expect(narrowingsOf(preview)).toMatchObject(narrowings);
  });

  test("an upgrade loses none", () => {
    const preview = previewOf([
      { kind: "ConfigMap", before: install(both) },
      { kind: "ConfigMap", after: install(both) },
    ]);
    expect(narrowingsOf(preview)).toEqual([]);
  });

  test.each<[Unserved, number, string]>([
    [{ namespace: "etl", jobs: 2, schedules: 1 }, 3, "`etl`, which leaves 2 unfinished jobs and 1 schedule unserved"],
    [{ namespace: "etl", failure: "forbidden" }, 3, "could not be counted: `forbidden`"],
    [{ namespace: "etl", jobs: 0, schedules: 0 }, 2, "no unfinished jobs and no schedules"],
  ])("%j gives exit code %i", (unserved, exitCode, text) => {
    const resources = [
      { kind: "Deployment", before: operator("a"), after: operator("b") },
      { kind: "Namespace", before: { name: "etl", keep: true } },
    ];
    const stack = result(resources, { unserved: [unserved] });
    const report = buildReport([stack]);
    expect(exitCodeOf([stack])).toBe(exitCode);
    expect(report).toContain(text);
    expect(report).toContain("Namespace etl (leaves the stack, and stays in the cluster)");
    expect(report.includes("Running jobs are not affected")).toBe(exitCode === 2);
  });
});

test.each<[Resource[], string]>([
  [
    [{ kind: "SparkApplication", before: job(), after: { ...job(), metadata: { namespace: "ads", name: "pi" } } }],
    "Moves the job `etl/pi` to `ads/pi`",
  ],
  [
    [{ kind: "SparkHistoryServer", before: server(), after: { ...server(), namespace: "ads" } }],
    "Moves the history server `etl/h` to `ads/h`",
  ],
  [
    [
      { kind: "SparkHistoryServer", before: server() },
      { kind: "SparkHistoryServer", after: { ...server(), name: "new" } },
    ],
    "Replaces the history server `etl/h` with `etl/new`",
  ],
])("%#: a move is destructive", (resources, text) => {
  expect(buildReport([result(resources)])).toContain(`**Destructive:** ${text}`);
});

test("a warning is shown even without changes, and leaves the exit code alone", () => {
  const stack = { ...result([]), warnings: ["ui.ingressClassName is wrong"] };
  expect(buildReport([stack])).toMatch(/\*\*Warnings[^]*! ui.ingressClassName is wrong/);
  expect(exitCodeOf([stack])).toBe(0);
});

test("a change of applicationDefaults says which jobs change, and when", () => {
  const etl = { sparkConf: { "spark.a": "1" }, executor: { tolerations: [{ key: "spot" }] } };
  const [before, after] = [{ all: { image: "a" } }, { all: { image: "b" }, namespaces: { etl } }].map(
    (applicationDefaults) => install({ jobNamespaces: ["etl"], applicationDefaults }),
  );
  expect(result([{ kind: "ConfigMap", before, after }]).impacts.map(({ text }) => text)).toEqual([
    "Jobs that name no image of their own get `b` instead of `a`, from their next start.",
    "Jobs in `etl` that do not set `sparkConf.spark.a` change at their next start.",
    "Jobs in `etl` get other `executor.tolerations` at their next start.",
  ]);
});

test.each([
  [{}, true],
  [{ enforcedAnnotations: { "example.com/auth": "on" } }, false],
])("with the ui %j, the report says that a new URL is open: %s", (ui, isOpen) => {
  const route = server({}, { clusterConfig: { ingress: { host: "a" } } });
  const texts = textsOf([
    { kind: "SparkHistoryServer", after: route },
    { kind: "ConfigMap", after: install({ ui: { ...ui, urlFormat: "b/{{$appNamespace}}/{{$appName}}" } }) },
  ]);
  const open = isOpen ? " The stack enforces no login there, so it is open to whoever reaches it." : "";
  expect(texts.sort()).toEqual([
    `Adds the URL \`http://a\`.${open}`,
    "Adds the history server `etl/h`.",
    `Gives each job's UI the URL \`b/{{$appNamespace}}/{{$appName}}\`.${open}`,
  ]);
});

test("a change that weakens a safeguard says so, and so does its reverse", () => {
  const ui = { enforcedAnnotations: { "example.com/auth": "on" }, allowedHosts: ["spark.example.com"] };
  const guarded = { jobNamespaces: "all", ui };
  const open = { jobNamespaces: "all", operator: { confine: false } };
  expect(textsOf([reconfigured(guarded, open)])).toEqual([
    "Lets the operator read Secrets and run pods in every namespace.",
    "Stops enforcing `example.com/auth` on routes.",
    "Lets users choose any host for their routes.",
  ]);
  expect(textsOf([reconfigured(open, guarded)])).toEqual([
    "Keeps the operator from reading Secrets and running pods outside the job namespaces.",
    "Enforces a new value of `example.com/auth` on every route.",
    "Lets users choose only `spark.example.com` as a host for their routes.",
  ]);
});

describe("schedules and code", () => {
  const schedule = (spec: object = {}) => ({
    metadata: { namespace: "etl", name: "sales" },
    spec: { schedule: "0 9 * * *", timeZone: "Europe/Paris", template: {}, ...spec },
  });
  const kind = "ScheduledSparkApplication";
  const impacts = (...resources: Resource[]) => impactsOf(previewOf(resources), {}, Date.parse("2026-03-27T12:00:00Z"));

  test("a new or changed schedule shows its next three times, and a removed one is destructive", () => {
    const times = "`2026-03-28T09:00:00+01:00`, `2026-03-29T09:00:00+02:00`, `2026-03-30T09:00:00+02:00`.";
    expect(impacts({ kind, after: schedule() })[0].text).toBe(
      `Adds the schedule \`etl/sales\`. Its next runs: ${times}`,
    );
    expect(impacts({ kind, before: schedule({ schedule: "@daily" }), after: schedule() })[0].text).toContain(
      `are not restarted. Its next runs: ${times}`,
    );
    expect(impacts({ kind, after: schedule({ suspend: true }) })[0].text).toContain("It is suspended.");
    expect(impacts({ kind, before: schedule() })).toMatchObject([{ isDestructive: true }]);
  });

  test("a renamed or moved schedule is said to forget its completed ticks", () => {
    const named = (name: string, spec = {}) => ({ ...schedule(spec), metadata: { namespace: "etl", name } });
    const [removal] = impacts(
      { kind, before: schedule() },
      { kind, after: named("other", { schedule: "@daily" }) },
      { kind, after: named("revenue") },
    );
    expect(removal).toMatchObject({ isDestructive: true });
    expect(removal.text).toMatch(
      /`etl\/sales` with its runs.* If `etl\/revenue` takes its place.* a backfill would run them again/,
    );
    expect(impacts({ kind, before: schedule() })[0].text).not.toContain("backfill");
  });

  test("changed files are named as text, and the archive is not shown", () => {
    const code = (files: object, archive: string) => ({
      namespace: "etl",
      name: archive.slice(0, 1),
      user: { kind, name: "sales" },
      files,
      archive,
    });
    const [before, after] = [
      code({ "a.py": "1", "b.py": "1", "c.py": "1" }, "OLDBYTES"),
      code({ "a.py": "1", "b.py": "2", "@team`.py": "1" }, "NEWBYTES"),
    ];
    const report = buildReport([result([{ kind: "Code", before, after }])]);
    expect(report).toContain("the schedule `etl/sales`: `b.py`, `c.py` (removed), `` @team`.py `` (new).");
    expect(report).not.toContain("BYTES");
  });
});
