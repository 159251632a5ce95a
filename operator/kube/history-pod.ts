// Reaches a history server. A tenant may control the server, so nothing that it sends is trusted: a redirect is not
// followed, the time and the bytes are bounded, and no text of an answer gets into an error.
import { once } from "node:events";
import { get, type IncomingMessage } from "node:http";
import type { z } from "zod";
import { DEPLOYMENT, POD } from "../api/kinds";
import { labelsOf } from "../api/labels";
import { derivedName } from "../api/names";
import type { HistoryServerRef } from "../api/spark-application/run-figures";
import { HTTP_PORT } from "../core/history";
import type { KubeReader } from "./client";
import { trueCondition } from "../api/object-status";

const MAX_BYTES = 2 ** 22;
/** The server replays the whole event log before its first answer. */
export const TIME_LIMIT_MS = 30_000;

export interface Address {
  readonly host: string;
  readonly port: number;
}

/**
 * Returns the address of a pod of the server's own Deployment. Its Service is not used, because a tenant could point
 * that anywhere, and nor is a pod on the node's network, whose address is the node's.
 */
export async function historyPodAddress(
  client: KubeReader,
  { namespace, name, group }: HistoryServerRef,
): Promise<Address> {
  const { historyServer, historyGroup, owner } = labelsOf(client);
  const deployment = await client.get(DEPLOYMENT, { namespace, name: derivedName(name, group) });
  const labelSelector = `${historyServer}=${name},${historyGroup}=${group}`;
  const pods = deployment?.metadata.labels?.[owner] ? await client.list(POD, { namespace, labelSelector }) : [];
  const pod = pods.find(({ metadata: { labels, ownerReferences = [] }, spec, status }) => {
    const replicaSet = `${deployment!.metadata.name}-${labels!["pod-template-hash"]}`;
    const isOwn = ownerReferences.some((each) => each.controller && each.name === replicaSet);
    return isOwn && !spec!.hostNetwork && status!.podIP && trueCondition(status, "Ready");
  });
  if (!pod) throw new Error(`the history server ${namespace}/${name} has no ready pod of its own`);
  return { host: pod.status!.podIP!, port: HTTP_PORT };
}

export async function readJson<Value>(
  address: Address,
  path: string,
  schema: z.ZodType<Value>,
  signal: AbortSignal,
): Promise<Value> {
  const request = get({ ...address, path, signal, agent: false });
  try {
    const [response] = (await once(request, "response")) as [IncomingMessage];
    // The request is destroyed while it may still be receiving, which it reports as an error.
    request.on("error", () => undefined);
    if (response.statusCode !== 200)
      throw new Error(`the history server answered with the status ${response.statusCode}`);
    const chunks: Buffer[] = [];
    let bytes = 0;
    for await (const chunk of response as AsyncIterable<Buffer>) {
      if ((bytes += chunk.length) > MAX_BYTES)
        throw new Error(`the history server's answer is larger than ${MAX_BYTES / 2 ** 20} MiB`);
      chunks.push(chunk);
    }
    return parseAnswer(Buffer.concat(chunks).toString(), schema);
  } finally {
    request.destroy();
  }
}

function parseAnswer<Value>(text: string, schema: z.ZodType<Value>): Value {
  try {
    return schema.parse(JSON.parse(text));
  } catch {
    throw new Error("the history server's answer is not what Spark sends");
  }
}
