// kubectl is the oracle: given the same kubeconfigs and environment, it and our client must be the same user.
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { createServer as createHttpServer } from "node:http";
import { connect, createServer, type AddressInfo, type Server, type Socket } from "node:net";
import { dirname, join } from "node:path";
import { parse, stringify } from "yaml";
import { KubeClient } from "../../../operator/kube/client";
import { kubeconfigTransport } from "../../../operator/kube/kubeconfig-transport";
import { kubectl, run, succeeded, unique } from "../../support/cluster";
import { otherStack, pulumi } from "../../support/pulumi";

const sandbox = parse(readFileSync(process.env.KUBECONFIG!, "utf8"));
const [{ cluster }, { user: admin }] = [sandbox.clusters[0], sandbox.users[0]];
const apiServer = new URL(cluster.server);
const decoded = (data: string) => Buffer.from(data, "base64").toString();
const [ADMIN, ACCOUNT] = ["kubernetes-super-admin", "system:serviceaccount:default:default"];

let token: string;
beforeAll(async () => void (token = (await kubectl("create", "token", "default")).trim()));

const config = (user: object, clusterFields: object = {}) => ({
  clusters: [{ name: "c", cluster: { ...cluster, ...clusterFields } }],
  users: [{ name: "u", user }],
  contexts: [{ name: "it", context: { cluster: "c", user: "u" } }],
  "current-context": "it",
});

type Env = Record<string, string>;

/** Writes the files to a new directory, and lists those in `list` in KUBECONFIG. */
function machine(files: Record<string, string | object>, list = ["config"]) {
  const directory = mkdtempSync(join(process.env.SANDBOX_RUN_DIR!, "kubeconfig-"));
  const path = (name: string) => join(directory, name);
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(path(name)), { recursive: true });
    writeFileSync(path(name), typeof content === "string" ? content : stringify(content), { mode: 0o700 });
  }
  const env: Env = { KUBECONFIG: list.map((name) => name && path(name)).join(":") };
  return { env, path, lines: (name: string) => readFileSync(path(name), "utf8").trim().split("\n") };
}

const clientIn = async (env: Env) => new KubeClient(await kubeconfigTransport({}, env), "test");

async function ourUser(env: Env) {
  const path = "/apis/authentication.k8s.io/v1/selfsubjectreviews";
  return (await (await clientIn(env)).call<any>({ method: "POST", path, body: {} })).status.userInfo;
}

const whoami = (env: Env) => run("kubectl", ["auth", "whoami", "--output=json"], { env });
const kubectlUser = async (env: Env) => JSON.parse(succeeded(await whoami(env)).stdout).status.userInfo;

async function expectUser(env: Env, username: string) {
  const expected = await kubectlUser(env);
  expect(expected.username).toBe(username);
  expect(await ourUser(env)).toEqual(expected);
}

describe("kubeconfigs", () => {
  test("missing, empty and repeated files are skipped, and the first file with a name wins", async () => {
    const other = { ...config({ ...admin, as: "later" }), "current-context": "none" };
    const files = { empty: "", comment: "# nothing\n", first: config({ token }), other };
    await expectUser(machine(files, ["missing", "", "empty", "comment", "first", "other", "first"]).env, ACCOUNT);
  });

  test("broken entries that the context does not use do not matter", async () => {
    const { clusters, users, contexts, ...rest } = config(admin);
    const broken = {
      clusters: [{ name: "x", cluster: { server: "" } }, ...clusters],
      users: [{ name: "x", user: { tokenFile: "/missing" } }, ...users],
      contexts: [{ name: "x", context: { cluster: "", user: "" } }, ...contexts],
    };
    await expectUser(machine({ config: { ...rest, ...broken } }).env, ADMIN);
  });

  test("a path is relative to the file that has the entry", async () => {
    const { users, ...rest } = config(
      { "client-certificate": "cert", "client-key": "../key" },
      { "certificate-authority-data": undefined, "certificate-authority": "ca" },
    );
    const files = {
      "a/config": rest,
      "a/ca": decoded(cluster["certificate-authority-data"]),
      "b/config": { users, clusters: null },
      "b/cert": decoded(admin["client-certificate-data"]),
      key: decoded(admin["client-key-data"]),
    };
    await expectUser(machine(files, ["a/config", "b/config"]).env, ADMIN);
  });

  test.each([{}, { token: "stale" }])("tokenFile is read, with %j", (user) =>
    expectUser(machine({ config: config({ ...user, tokenFile: "token" }), token: `${token}\n` }).env, ACCOUNT),
  );

  test("an auth-provider's token is used", () => {
    const oidc = { "id-token": token, "idp-issuer-url": cluster.server, "client-id": "kubectl" };
    return expectUser(machine({ config: config({ "auth-provider": { name: "oidc", config: oidc } }) }).env, ACCOUNT);
  });

  test("the server's certificate is checked against the CA and tls-server-name, unless that is turned off", async () => {
    const noCa = { "certificate-authority-data": undefined };
    const envWith = (fields: object) => machine({ config: config({ token }, fields) }).env;
    for (const fields of [{ "tls-server-name": "kubernetes" }, { ...noCa, "insecure-skip-tls-verify": true }])
      await expectUser(envWith(fields), ACCOUNT);
    for (const fields of [{ "tls-server-name": "other" }, noCa]) {
      expect((await whoami(envWith(fields))).code).not.toBe(0);
      await expect(ourUser(envWith(fields))).rejects.toThrow(/certificate/);
    }
  });

  test("a user is impersonated with groups, a UID and extras", async () => {
    const as = { as: "zoë", "as-uid": "7", "as-groups": ["a", "b, c"], "as-user-extra": { "x.io/team": ["d", "e"] } };
    await expectUser(machine({ config: config({ ...admin, ...as }) }).env, "zoë");
  });

  const { users } = config(admin);
  test.each([
    ['has as-groups, as-uid or as-user-extra: set "as" too', config({ ...admin, "as-groups": ["a"] })],
    ['users has the name "u" twice', { ...config(admin), users: [...users, ...users] }],
    ['"gone" is not in the kubeconfig: use one of [it]', { ...config(admin), "current-context": "gone" }],
    ["is invalid (token: ", config({ token: ["hunter2"] })],
    ["cannot be read as a kubeconfig", "users: [{ token: hunter2"],
    ["proxy-url is not a proxy's URL", config(admin, { "proxy-url": "ftp://me:hunter2@127.0.0.1" })],
  ])("what kubectl refuses is refused, without a credential: %s", async (message, content) => {
    const { env } = machine({ config: content });
    expect((await whoami(env)).code).not.toBe(0);
    const failure = await ourUser(env).catch(String);
    expect(failure).toContain(message);
    expect(failure).not.toContain("hunter2");
  });
});

describe("credential plugins", () => {
  const apiVersion = "client.authentication.k8s.io/v1";
  const exec = { apiVersion, command: "./plugin", interactiveMode: "IfAvailable" };
  /** The plugin logs each run, and gives the statuses in turn. It repeats the last one. */
  function withPlugin(statuses: object[], user: object = { exec }) {
    const outputs = statuses.map((status) => JSON.stringify({ apiVersion, kind: "ExecCredential", status }));
    const plugin = `#!/bin/sh
      cd "$(dirname "$0")"
      echo "$KUBERNETES_EXEC_INFO" | grep . >> runs
      echo "$1 $GREETING" > given
      head -n "$(wc -l < runs)" outputs | tail -n 1`;
    return machine({ config: config(user), plugin, outputs: outputs.join("\n") });
  }

  test("a plugin is given what kubectl gives it, and runs once for many clients", async () => {
    const own = { ...exec, args: ["one"], env: [{ name: "GREETING", value: "two" }], provideClusterInfo: true };
    const { env, lines } = withPlugin([{ token }], { exec: own });
    await Promise.all([1, 2, 3].map(() => ourUser(env)));
    expect(lines("given")).toEqual(["one two"]);
    await expectUser(env, ACCOUNT);
    const [ours, kubectls, ...more] = lines("runs").map((line) => JSON.parse(line));
    expect(ours).toEqual(kubectls);
    expect(more).toEqual([]);
  });

  test("a plugin runs again after expiry and after a 401, and may give a certificate", async () => {
    const { env, lines } = withPlugin([
      { token, expirationTimestamp: "2020-01-01T00:00:00Z" },
      { token: "revoked" },
      {
        clientCertificateData: decoded(admin["client-certificate-data"]),
        clientKeyData: decoded(admin["client-key-data"]),
      },
    ]);
    expect((await ourUser(env)).username).toBe(ACCOUNT);
    expect((await ourUser(env)).username).toBe(ADMIN);
    expect((await ourUser(env)).username).toBe(ADMIN);
    expect(lines("runs")).toHaveLength(3);
  });

  test("a credential that is always refused gives a 401", async () => {
    const { env, lines } = withPlugin([{ token: "revoked" }]);
    await expect(ourUser(env)).rejects.toMatchObject({ code: 401 });
    expect(lines("runs")).toHaveLength(2);
  });

  test("a user's own token is used instead of the plugin", async () => {
    const { env, path } = withPlugin([{ token: "unused" }], { token, exec });
    await expectUser(env, ACCOUNT);
    expect(existsSync(path("runs"))).toBe(false);
  });

  test.each([
    [{ command: "./absent", installHint: "Install it with brew." }, "Install it with brew."],
    [{ command: "echo", args: ["hunter2"] }, "the credential plugin echo printed no ExecCredential"],
  ])("the failure of %j is explained", async (fields, message) => {
    const failure = await ourUser(machine({ config: config({ exec: { ...exec, ...fields } }) }).env).catch(String);
    expect(failure).toContain(message);
    expect(failure).not.toContain("hunter2");
  });

  test("Pulumi shows a plugin's prompt; a config too large for Pulumi works from a defaults file", async () => {
    const large = { applicationDefaults: { all: { sparkConf: { "spark.padding": "x".repeat(129 * 1024) } } } };
    const plugin = "#!/bin/sh\necho 'Enter the code ABCD' >&2; exit 3";
    const { env, path } = machine({ config: config({ exec }), plugin, "defaults.yaml": large });
    const stack = await otherStack(unique("plugin"), { cluster: { context: "it" } });
    const preview = async (changes: object) =>
      (await pulumi(["preview", `--stack=${stack.name}`], stack.fileWith(changes), env)).output;

    expect(await preview(large)).toContain("argument list too long");
    const output = await preview({ defaults: path("defaults.yaml") });
    expect(output).toContain("Enter the code ABCD");
    expect(output).toMatch(/"it" has no credentials, because the credential plugin \S+ ended with exit code 3/);
  });
});

describe("proxies", () => {
  const sockets: Socket[] = [];
  let tunnels: string[] = [];
  let resets = 0;

  /** Every tunnel leads to the sandbox's API server. */
  function tunnel(client: Socket, description: string) {
    tunnels.push(description);
    sockets.push(client.on("error", () => undefined));
    if (resets-- > 0) return void client.once("data", () => client.resetAndDestroy());
    const upstream = connect(Number(apiServer.port), apiServer.hostname).on("error", () => client.destroy());
    sockets.push(upstream);
    client.pipe(upstream).pipe(client);
  }

  const http = createHttpServer().on("connect", ({ url, headers }, client: Socket) => {
    client.write("HTTP/1.1 200 OK\r\n\r\n");
    tunnel(client, `${url} ${decoded(headers["proxy-authorization"]?.slice("Basic ".length) ?? "")}`.trim());
  });
  const socks = createServer((client) =>
    client.once("data", () => {
      client.write(Buffer.from([5, 0]));
      client.once("data", () => {
        client.write(Buffer.from([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]));
        tunnel(client, "socks");
      });
    }),
  );
  const addressOf = (server: Server) => `127.0.0.1:${(server.address() as AddressInfo).port}`;

  beforeAll(() => Promise.all([http, socks].map((server) => once(server.listen(0, "127.0.0.1"), "listening"))));
  beforeEach(() => void ([tunnels, resets] = [[], 0]));
  afterAll(() => {
    for (const socket of sockets) socket.destroy();
    for (const server of [http, socks]) server.close();
  });

  const { host, hostname, port } = apiServer;
  test.each<[Env, Env, string[]]>([
    [{ HTTPS_PROXY: "http://me:p%40ss@HTTP" }, {}, [`${host} me:p@ss`]],
    [{ https_proxy: "HTTP", NO_PROXY: `example.com, ${hostname}:1` }, {}, [host]],
    [{ HTTPS_PROXY: "socks5://SOCKS" }, {}, ["socks"]],
    [{ HTTP_PROXY: "HTTP" }, {}, []],
    [{ HTTPS_PROXY: "HTTP", no_proxy: `example.com, ${hostname}/16` }, {}, []],
    [{ HTTPS_PROXY: "HTTP", NO_PROXY: host }, {}, []],
    [{ HTTPS_PROXY: "socks5://SOCKS", NO_PROXY: "*" }, { "proxy-url": "http://HTTP" }, [host]],
    [
      { HTTPS_PROXY: "HTTP", NO_PROXY: ".api.test,pi.test" },
      { server: `https://api.test:${port}`, "tls-server-name": "kubernetes" },
      [`api.test:${port}`],
    ],
  ])("with %j and %j, the tunnels are %j", async (variables, fields, expected) => {
    const filled = (values: Env): Env =>
      Object.fromEntries(
        Object.entries(values).map(([key, value]) => [
          key,
          value.replace("HTTP", addressOf(http)).replace("SOCKS", addressOf(socks)),
        ]),
      );
    const env = { ...machine({ config: config(admin, filled(fields)) }).env, ...filled(variables) };
    const user = await kubectlUser(env);
    expect([...new Set(tunnels.splice(0))]).toEqual(expected);
    expect(await ourUser(env)).toEqual(user);
    expect(tunnels).toEqual(expected);
  });

  const throughProxy = () => machine({ config: config(admin, { "proxy-url": `http://${addressOf(http)}` }) }).env;

  test("a GET is retried after a reset, and later calls share its tunnel", async () => {
    const env = throughProxy();
    resets = 1;
    const expected = JSON.parse(
      succeeded(await run("kubectl", ["version", "--output=json"], { env })).stdout,
    ).serverVersion;
    [tunnels, resets] = [[], 2];
    const client = await clientIn(env);
    for (let call = 0; call < 3; call++)
      expect(await client.call({ method: "GET", path: "/version" })).toEqual(expected);
    expect(tunnels).toHaveLength(2 + 1);
  });

  test("a write is not retried after a reset", async () => {
    resets = 1;
    await expect(ourUser(throughProxy())).rejects.toMatchObject({ code: "ECONNRESET" });
    expect(tunnels).toHaveLength(1);
  });
});
