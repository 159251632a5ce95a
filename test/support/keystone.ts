import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { closeSync, mkdtempSync, openSync, readFileSync, rmSync } from "node:fs";
import { request } from "node:https";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { eventually, run, succeeded } from "./cluster";

/** Where pods reach the test's own process. */
const NODE_ADDRESS = "10.244.0.1";
const PORT = 5000;
const AUTH_URL = `https://${NODE_ADDRESS}:${PORT}/v3`;

/** Keystone on SQLite, over TLS with a CA of its own. Two wrong passwords in a row lock an account. */
export async function startKeystone() {
  const password = randomBytes(12).toString("hex");
  const directory = mkdtempSync(join(process.env.SANDBOX_RUN_DIR!, "keystone-"));
  const logFile = join(process.env.SANDBOX_RUN_DIR!, "logs/keystone.log");
  const log = openSync(logFile, "w");
  const server = spawn(
    process.env.KEYSTONE_PYTHON!,
    [join(__dirname, "serve-keystone.py"), NODE_ADDRESS, String(PORT)],
    {
      cwd: directory,
      env: { ...process.env, OS_BOOTSTRAP_PASSWORD: password },
      stdio: ["ignore", log, log],
      detached: true,
    },
  );
  closeSync(log);
  await once(server, "spawn");
  const exit = once(server, "exit");
  const stop = async () => {
    // The group holds gunicorn's worker too.
    if (server.exitCode === null) process.kill(-server.pid!, "SIGKILL");
    await exit;
    rmSync(directory, { recursive: true });
  };

  const ca = () => readFileSync(join(directory, "ca.crt"), "utf8");
  const call = (path: string, headers: object, body?: object) =>
    new Promise<{ status: number; id: string; body: any }>((resolve, reject) => {
      const options = { ca: ca(), method: body ? "POST" : "GET", agent: false };
      request(`${AUTH_URL}/${path}`, { ...options, headers: { "content-type": "application/json", ...headers } })
        .on("error", reject)
        .on("response", async (response) => {
          const id = response.headers["x-subject-token"] as string;
          resolve({ status: response.statusCode!, id, body: JSON.parse(await text(response)) });
        })
        .end(body && JSON.stringify(body));
    });
  /** Takes the keys of a Secret. */
  const logIn = (keys: Record<string, string>) => {
    const user = { name: keys.OS_USERNAME, password: keys.OS_PASSWORD, domain: { name: keys.OS_USER_DOMAIN_NAME } };
    const scope = { project: { name: keys.OS_PROJECT_NAME, domain: { name: keys.OS_PROJECT_DOMAIN_NAME } } };
    return call("auth/tokens", {}, { auth: { identity: { methods: ["password"], password: { user } }, scope } });
  };
  const admin = {
    OS_AUTH_URL: AUTH_URL,
    OS_USERNAME: "admin",
    OS_PASSWORD: password,
    OS_PROJECT_NAME: "admin",
    OS_USER_DOMAIN_NAME: "Default",
    OS_PROJECT_DOMAIN_NAME: "Default",
  };

  try {
    await Promise.race([
      eventually(() => server.exitCode ?? logIn(admin)),
      exit.then(() => Promise.reject(new Error(`Keystone ended:\n${readFileSync(logFile, "utf8").slice(-2000)}`))),
    ]);
  } catch (error) {
    await stop();
    throw error;
  }
  return {
    admin,
    ca: ca(),
    logIn,
    isValid: async (id: string) =>
      (await call("auth/tokens", { "x-auth-token": id, "x-subject-token": id })).status === 200,
    /** Every row that it has stored. */
    dump: async () => {
      const script = "import sqlite3, sys; print(*sqlite3.connect(sys.argv[1]).iterdump(), sep='\\n')";
      return succeeded(await run(process.env.KEYSTONE_PYTHON!, ["-c", script, join(directory, "keystone.db")])).stdout;
    },
    stop,
  };
}
