import { EVENT, type StoredMeta } from "../api/kinds";
import type { KubeClient } from "./client";

/** The newest Warning event about an object, as `reason: message`. */
export async function latestWarning(client: KubeClient, { namespace, uid }: StoredMeta): Promise<string | undefined> {
  const events = await client.list(EVENT, { namespace, fieldSelector: `involvedObject.uid=${uid},type=Warning` });
  const times = events.map((event) => Date.parse(event.lastTimestamp ?? event.metadata.creationTimestamp!));
  const latest = events[times.lastIndexOf(Math.max(...times))];
  return latest && `${latest.reason}: ${latest.message}`;
}
