import type { KubeConfig } from "@kubernetes/client-node";
import { readFile } from "node:fs/promises";
import type { RequestOptions } from "node:https";
import { credentialPluginFor } from "./credential-plugin";
import { inClusterTransport } from "./in-cluster";
import { parseKubeconfig, readKubeconfigs, selectContext, type ClusterEntry, type UserEntry } from "./kubeconfig";
import { agentFor, proxyFor } from "./proxy";
import { HttpsTransport } from "./transport";

/** Returns a transport that reaches the cluster as kubectl would, given the same kubeconfig and environment. */
export async function kubeconfigTransport(
  { context, kubeconfig }: { context?: string; kubeconfig?: string },
  env = process.env,
): Promise<HttpsTransport> {
  const files = kubeconfig ? [parseKubeconfig(kubeconfig, "cluster.kubeconfig")] : readKubeconfigs(env);
  if (files.length === 0 && !context && env.KUBERNETES_SERVICE_HOST) return inClusterTransport();
  const { cluster, user } = selectContext(files, context);
  const authProvider = user["auth-provider"] ? await loadAuthProvider(cluster, user) : undefined;
  const applyToHTTPSOptions = async (options: RequestOptions): Promise<void> => {
    await authProvider?.applyToHTTPSOptions(options);
    const token = await tokenOf(user);
    Object.assign(options, await tlsOptions(cluster, user), {
      auth: user.username && `${user.username}:${user.password ?? ""}`,
      headers: { ...options.headers, ...impersonation(user), ...(token && { Authorization: `Bearer ${token}` }) },
    });
  };
  const proxy = proxyFor(cluster, env);
  return new HttpsTransport(
    {
      getCurrentCluster: () => ({ name: "selected", server: cluster.server, skipTLSVerify: false }),
      applyToHTTPSOptions,
    },
    {
      agent: proxy && (await agentFor(proxy, cluster)),
      plugin: user.exec && !hasOwnCredential(user) ? credentialPluginFor(user.exec, cluster) : undefined,
    },
  );
}

/** client-node refreshes an `auth-provider`'s tokens. It takes a third of a second to load, so others go without it. */
async function loadAuthProvider({ server }: ClusterEntry, user: UserEntry): Promise<KubeConfig> {
  const config = new (await import("@kubernetes/client-node")).KubeConfig();
  config.loadFromClusterAndUser(
    { name: "selected", server, skipTLSVerify: false },
    { name: "selected", authProvider: user["auth-provider"] },
  );
  return config;
}

/** The files are read each time, because they may be rotated. */
async function tlsOptions(cluster: ClusterEntry, user: UserEntry): Promise<RequestOptions> {
  const pem = async (data?: string, file?: string): Promise<Buffer | undefined> =>
    data ? Buffer.from(data, "base64") : file ? readFile(file) : undefined;
  return {
    ca: await pem(cluster["certificate-authority-data"], cluster["certificate-authority"]),
    cert: await pem(user["client-certificate-data"], user["client-certificate"]),
    key: await pem(user["client-key-data"], user["client-key"]),
    ...(cluster["tls-server-name"] && { servername: cluster["tls-server-name"] }),
    ...(cluster["insecure-skip-tls-verify"] && { rejectUnauthorized: false }),
  };
}

function hasOwnCredential(user: UserEntry): boolean {
  const keys = ["token", "tokenFile", "username", "client-certificate", "client-certificate-data"] as const;
  return keys.some((key) => user[key]);
}

/** The file wins while it can be read, because it may be rotated. */
async function tokenOf({ token, tokenFile }: UserEntry): Promise<string | undefined> {
  if (!tokenFile) return token;
  try {
    return (await readFile(tokenFile, "utf8")).trim() || token;
  } catch (error) {
    if (token) return token;
    throw error;
  }
}

function impersonation(user: UserEntry): Record<string, string[]> {
  const extras = Object.entries(user["as-user-extra"] ?? {});
  const headers = {
    User: user.as,
    Uid: user["as-uid"],
    Group: user["as-groups"],
    ...Object.fromEntries(extras.map(([key, values]) => [`Extra-${encodeURIComponent(key)}`, values])),
  };
  // Node sends each character of a header as one byte, and the API server reads the bytes as UTF-8.
  const asBytes = (value: string): string => Buffer.from(value).toString("latin1");
  return Object.fromEntries(
    Object.entries(headers).flatMap(([name, values]) =>
      values?.length ? [[`Impersonate-${name}`, [values].flat().map(asBytes)]] : [],
    ),
  );
}
