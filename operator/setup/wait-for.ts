// The init container of a set-up Job. Its arguments, such as Service/db and Job/db-init, name the objects to wait for
// in the Job's namespace.
import type { V1EndpointSlice } from "@kubernetes/client-node";
import { setTimeout } from "node:timers/promises";
import { JOB, SERVICE, type Kind, type Stored } from "../api/kinds";
import { KubeClient } from "../kube/client";
import { inClusterTransport } from "../kube/in-cluster";
import { trueCondition } from "../api/object-status";
import { describe, runScript, say } from "./lib/script";

const POLL_MS = 1000;
const ENDPOINT_SLICE: Kind<V1EndpointSlice> = {
  apiVersion: "discovery.k8s.io/v1",
  kind: "EndpointSlice",
  plural: "endpointslices",
};

const client = new KubeClient(inClusterTransport(), "spark-operator-setup");
const namespace = process.env.NAMESPACE;

async function get<Model>(kind: Kind<Model>, name: string): Promise<Stored<Model>> {
  const object = await client.get(kind, { namespace, name });
  if (!object) throw new Error("it does not exist");
  return object;
}

async function serviceBlocker(name: string): Promise<string | undefined> {
  const { spec } = await get(SERVICE, name);
  if (spec?.type === "ExternalName") return undefined;
  const items = await client.list(ENDPOINT_SLICE, { namespace, labelSelector: `kubernetes.io/service-name=${name}` });
  // An endpoint without a `ready` condition counts as ready.
  const isReady = items.some(({ endpoints }) => endpoints?.some(({ conditions }) => conditions?.ready !== false));
  return isReady ? undefined : "it has no ready endpoint";
}

async function jobBlocker(name: string): Promise<string | undefined> {
  const { metadata, status } = await get(JOB, name);
  if (metadata.deletionTimestamp) return "it is being deleted";
  // Keep waiting for a failed Job, because a new Job may replace it.
  if (trueCondition(status, "Failed")) return "it has failed";
  return trueCondition(status, "Complete") ? undefined : "it is not complete";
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
