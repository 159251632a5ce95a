import fc from "fast-check";
import { readdirSync, readFileSync } from "node:fs";
import { maskText } from "../../../cli/preview/text/masking";
import { isRedactedBySpark, namesCredential } from "../../../operator/api/credential-names";
import { describeProblem, problem } from "../../../operator/api/problem";
import { redactedTail } from "../../../operator/core/logs/explain";
import { redactCredentials } from "../../../operator/core/logs/redact";
import { inlineSecretsOf } from "../../../operator/core/logs/secret-values";
import { tailOf } from "../../../operator/core/logs/lines";
import { cleanLines } from "../../../operator/portal/data/log-lines";
import { privateKeyPem } from "../../support/private-key";
import { holds } from "../../support/property";
import { application } from "../core/submission/support";

const NAMES = [
  ...["password", "PGPASSWORD", "db_passwd", "DB_PASS", "Pwd", "passphrase", "DB_PASSWORD_PROD", "password2"],
  ...["private_key", "API_KEY", "apiKey", "X-Api-Key", "AccountKey", "SharedAccessKey", "client-key-data"],
  ...["client_secret", "SECRET_KEY_BASE", "SecretAccessKey", "access_token", "API_TOKENS", "credentials", "sig"],
  ...["fs.s3a.secret.key", "fs.s3a.encryption.key", "spark.ssl.keyPassword", "basic.auth.user.info"],
  "fs.azure.account.key.store.dfs.core.windows.net",
  "fs.azure.account.oauth2.client.secret.store.dfs.core.windows.net",
  "fs.azure.sas.container.store.blob.core.windows.net",
];

test.each([
  ...["tokenizer", "max_tokens", "bypass", "passwordless", "design", "partition_key", "secretary", "key"],
  ...["secretName", "existSecret", "imagePullSecrets", "DB_PASSWORD_FILE", "token_url", "secretKeyRef"],
  ...["spark.authenticate.secretBitLength", "spark.kubernetes.kerberos.tokenSecret.itemKey"],
  "fs.azure.sas.token.provider.type.store.dfs.core.windows.net",
  "fs.azure.account.auth.type.secrets.dfs.core.windows.net",
])("%s does not name a credential", (name) => expect(namesCredential(name)).toBe(false));

const NAMED_FORMS: ((name: string, value: string) => string)[] = [
  (name, value) => `${name}=${value}`,
  (name, value) => `\t${name} = ${value}`,
  (name, value) => `${name}: ${value}`,
  (name, value) => `Settings: ${name} = ${value}`,
  (name, value) => `26/01/01 00:00:00 INFO Job: connecting with ${name}: ${value} now`,
  (name, value) => `tool --${name} ${value} --verbose`,
  (name, value) => `java -Dapp.${name}=${value} -cp a`,
  (name, value) => `jdbc:db://host:1433;user=me;${name}=${value};ssl=true`,
  (name, value) => `https://host/path?a=1&${name}=${value}&b=2`,
  (name, value) => JSON.stringify({ user: "me", [name]: `a "b" ${value}` }),
  (name, value) => JSON.stringify(JSON.stringify({ [name]: `a ${value}` })),
  (name, value) => JSON.stringify({ env: [{ name, value }] }),
  (name, value) => `{'user': 'me', '${name}': b'a ${value}'}`,
  (name, value) => `Map(user -> me, ${name} -> ${value})`,
  (name, value) => `Login(user=me, ${name}=Some(${value}))`,
  (name, value) => `(spark.${name},${value})`,
  (name, value) => `spark.${name}   ${value}`,
  (name, value) => `Command '['tool', '--${name}', '${value}']' returned 1`,
  (name, value) => `<${name}>${value}</${name}>`,
  (name, value) => `<property><name>${name}</name><value>${value}</value></property>`,
  (name, value) => `    reader.option("${name}", "${value}").load()`,
  (name, value) => `    os.environ["${name}"] = "${value}"`,
  (name, value) => `    ${name}: str = "${value}"`,
  (name, value) => `    ${name} = os.getenv("X", "${value}")`,
  (name, value) => `    connect(user=me, ${name}=b64decode('${value}'))`,
  (name, value) => `    if ${name} == "${value}":`,
  (name, value) => `${name}="a line that was cut ${value}`,
];

const UNNAMED_FORMS: ((value: string) => string)[] = [
  (value) => `redis://:${value}@host:6379/0`,
  (value) => `postgres://me@corp:${value}@host/db`,
  (value) => `postgres://me:a@${value}@host/db`,
  (value) => `s3a://ID:a/${value}@bucket/logs`,
  (value) => `https://aws:${"a".repeat(2000)}${value}@index/simple`,
  (value) => `jdbc:oracle:thin:me/${value}@db:1521/sales`,
  (value) => `> Authorization: Basic ${value}`,
  (value) => `sent Authorization: Bearer ${value} to the host`,
  (value) => `> Cookie: theme=dark; session=${value}`,
  (value) => `curl -s -u me:${value} https://host`,
  (value) => `machine host login me password ${value}`,
  (value) => `CREATE TABLE t USING jdbc OPTIONS (user 'me', password '${value}')`,
  (value) => `CREATE USER me IDENTIFIED BY '${value}'`,
  (value) => `Driver={SQL};PWD={a; ${value}};UID=me`,
  (value) => `  - passphrase: correct horse ${value}`,
  (value) => `password=[a]${value}`,
  (value) => `{User:me Password:${value}}`,
  (value) => `password=a;b,c&${value} next`,
];

/** Every place in which text is shown. */
const VIEWS: Record<string, (text: string) => string | Promise<string>> = {
  "a record": (text) => redactedTail(text, [], Infinity)!,
  "the portal": async (text) => (await tailOf(cleanLines([text]), Infinity)).slice(0, -1),
  "a report": maskText,
  "a message": (text) => describeProblem(problem("spec.arguments[0]", text, "is wrong")),
};

describe.each(Object.entries(VIEWS))("in %s", (_, show) => {
  test("a credential is masked, under every name and in every form", async () => {
    const texts = [
      ...NAMES.flatMap((name) => NAMED_FORMS.map((form) => form(name, "hunter2"))),
      ...UNNAMED_FORMS.map((form) => form("hunter2")),
      `got eyJhunter2aa.${"b".repeat(20)}.c and ghp_hunter2${"a".repeat(29)}`,
    ];
    const shown = await Promise.all(texts.map(show));
    expect(shown.filter((text) => text.includes("hun"))).toEqual([]);
  });

  test("a private key is masked, with real or escaped line breaks", async () => {
    const pem = privateKeyPem();
    for (const text of [pem, JSON.stringify({ pem })]) expect(await show(text)).not.toContain(pem.slice(40, 60));
  });
});

test("no part of any value is left, and the lines around it stay", () =>
  holds(
    fc.property(
      fc.constantFrom(...NAMES),
      fc.constantFrom(...NAMED_FORMS),
      fc.stringMatching(/^[a-zA-Z\d][-\w+/!#%^*@.:~]{0,40}$/),
      (name, form, middle) => {
        const shown = redactCredentials(`before\n${form(name, `Qq${middle}Zz`)}\nafter`);
        expect(shown).toMatch(/^before\n.*\[secret\].*\nafter$/);
        expect(shown).not.toMatch(/Qq|Zz/);
      },
    ),
  ));

test.each([
  ["using password: x now", "using password: [secret] now"],
  ["run --password x --user me", "run --password [secret] --user me"],
  ["redis://:x@host", "redis://:[secret]@host"],
  ["{private_key=x, user=me}", "{private_key=[secret], user=me}"],
  ["f(a=1, passphrase=x)", "f(a=1, passphrase=[secret])"],
  ["https://host?sig=x&se=1", "https://host?sig=[secret]&se=1"],
  ['    token = "x"  # test', "    token = [secret]  # test"],
  ['    token = os.getenv("TOKEN", "x")', '    token = os.getenv("TOKEN", [secret])'],
  ["- name: API_KEY\n  value: x\n- name: A\n  value: b", "- name: API_KEY\n  value: [secret]\n- name: A\n  value: b"],
])("%j is shown as %j, also when it is masked twice", (text, shown) =>
  expect([redactCredentials(text), redactCredentials(shown)]).toEqual([shown, shown]),
);

test.each([
  '    token = s.split("|")[1]',
  '    password = os.environ["DB_PASSWORD"]',
  '    token = response.json().get("access_token")',
  "    token = self.token",
  "    credentials = load(",
  '    connect(user=me, password=config["db"])',
  '    password = getpass("Password: ")',
  "http://db:5432/x?user=a@b.c",
  "jdbc:sqlserver://db:1433;user=a@b.c",
  "mongodb://a:27017,b:27017/x?user=a@b.c",
  "http://[::1]:80/a@b",
  '["http://db:5432","a@b.c"]',
  "abfss://container@store.dfs.core.windows.net/a",
  "INFO HadoopDelegationTokenManager: Attempting to log in",
  "botocore.exceptions.NoCredentialsError: Unable to locate credentials",
  "ExpiredToken: The provided token has expired",
  "\tat org.apache.hadoop.security.token.Token.renew(Token.java:490)",
  "open /var/run/secrets/kubernetes.io/serviceaccount/token: no such file",
  'MountVolume.SetUp failed for volume "keys" : secret "keys" not found',
  "spark.ssl.keyPassword must be set",
  "tool --password --verbose",
  "PWD=/opt/spark/work-dir",
  "password=${env.DB_PASSWORD} token=$(TOKEN) secret=*********(redacted) ssl.key.password = null",
  "max_tokens=100 tokenizer: bert",
  "Columns: ['id', 'password', 'email']",
  'if line == "-----BEGIN PRIVATE KEY-----":',
])("%j is shown as written", async (text) => {
  for (const view of ["a record", "the portal", "a report"]) expect(await VIEWS[view](text)).toBe(text);
});

test.each([
  ["connect(user=user, password=password)", "connect(user=user, password=password)"],
  ["for token in tokens: token = a + b", "for token in tokens: token = a + b"],
  ['token = given or "x"', "token = given or [secret]"],
  ['url = "jdbc:db://host?password=x"', 'url = "jdbc:db://host?password=[secret]"'],
])("a traceback's line %j is shown as %j", (line, shown) => {
  const frame = '  File "/job.py", line 1, in <module>\n    ';
  expect(redactCredentials(frame + line)).toBe(frame + shown);
});

test("real logs of Spark, which hold no credential, are shown as written", () => {
  const directory = "test/support/failures/logs";
  const log = readdirSync(directory).map((name) => readFileSync(`${directory}/${name}`, "utf8"));
  expect(log.join("").length).toBeGreaterThan(10_000);
  for (const text of log) expect(redactCredentials(text)).toBe(text);
});

test("a message leaves out a bad value under any credential's name", () =>
  expect(NAMES.filter((name) => problem(`spec.sparkConf["${name}"]`, "hunter2", "is wrong").value)).toEqual([]));

test("a spec's own credentials are redacted wherever its log has them, and its other values are not", () => {
  const { spec } = application({
    sparkConf: { "spark.db.url": "jdbc:db://host?password=hunter1", "spark.authenticate.secret.file": "/mnt/key" },
    hadoopConf: { "fs.azure.account.key.store.dfs.core.windows.net": "hunter2" },
    arguments: ["--day", "monday", "--password", "hunter3", "--token=hunter4"],
    driver: { javaOptions: "-Xss4m -Ddb.password=hunter5" },
    executor: { env: [{ name: "DB_PASS", value: "hunter6" }] },
  });
  const driver = { containers: [{ name: "spark", env: [{ name: "API_KEY", value: "hunter7" }] }] };
  expect(inlineSecretsOf(driver, spec).sort()).toEqual([1, 2, 3, 4, 5, 6, 7].map((each) => `hunter${each}`));
});

test("the names that a history server keeps in its Secret stay the same, so that an upgrade does not restart it", () =>
  expect(["a.secret", "PASSWORD_FILE", "tokenizer", "access.key", "API_KEY", "passwd"].map(isRedactedBySpark)).toEqual([
    ...[true, true, true, true],
    ...[false, false],
  ]));
