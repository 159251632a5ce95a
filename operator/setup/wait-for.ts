// The init container of a set-up Job. Its arguments, such as Service/db and Job/db-init, are of its own namespace.
import type { V1EndpointSliceList, V1Job, V1Service } from "@kubernetes/client-node";
import { readFileSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import { describe, runScript, say } from "./lib/script";

const POLL_MS = 1000;
const REQUEST_LIMIT_MS = 10_000;

/** Read each time, as the kubelet renews the token. */
function accountFile(name: string): string {
  return readFileSync(`/var/run/secrets/kubernetes.io/serviceaccount/${name}`, "utf8");
}

async function get<Answer>(api: string, path: string): Promise<Answer> {
  const { KUBERNETES_SERVICE_HOST: host = "", KUBERNETES_SERVICE_PORT: port } = process.env;
  const server = `https://${host.includes(":") ? `[${host}]` : host}:${port}`;
  const response = await fetch(`${server}/${api}/namespaces/${accountFile("namespace")}/${path}`, {
    headers: { authorization: `Bearer ${accountFile("token")}` },
    signal: AbortSignal.timeout(REQUEST_LIMIT_MS),
  });
  const answer = (await response.json()) as Answer & { message?: string };
  if (!response.ok) throw new Error(response.status === 404 ? "it does not exist" : answer.message);
  return answer;
}

async function serviceBlocker(name: string): Promise<string | undefined> {
  const { spec } = await get<V1Service>("api/v1", `services/${name}`);
  if (spec?.type === "ExternalName") return undefined;
  const path = `endpointslices?labelSelector=kubernetes.io/service-name=${name}`;
  const { items } = await get<V1EndpointSliceList>("apis/discovery.k8s.io/v1", path);
  // An endpoint that does not say counts as ready.
  const isReady = items.some(({ endpoints }) => endpoints?.some(({ conditions }) => conditions?.ready !== false));
  return isReady ? undefined : "it has no ready endpoint";
}

async function jobBlocker(name: string): Promise<string | undefined> {
  const { metadata, status } = await get<V1Job>("apis/batch/v1", `jobs/${name}`);
  const is = (type: string): boolean | undefined =>
    status?.conditions?.some((each) => each.type === type && each.status === "True");
  if (metadata?.deletionTimestamp) return "it is being deleted";
  // A failed Job is waited for too, since another may take its place.
  if (is("Failed")) return "it has failed";
  return is("Complete") ? undefined : "it is not complete";
}

async function waitFor(target: string): Promise<void> {
  const [kind, name = ""] = target.split("/");
  let lastReason: string | undefined;
  for (;;) {
    const reason = await (kind === "Job" ? jobBlocker(name) : serviceBlocker(name)).catch(describe);
    if (!reason) return say(`${target} is ready`);
    if (reason !== lastReason) say(`waiting for ${target}: ${reason}`);
    lastReason = reason;
    await setTimeout(POLL_MS);
  }
}

runScript(async () => {
  for (const target of process.argv.slice(2)) await waitFor(target);
  return 0;
});
