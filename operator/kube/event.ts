import { randomUUID } from "node:crypto";
import type { Event } from "../api/event";
import { prefixedKind, type Prefixed } from "../api/group-prefix";
import { EVENT, type Kind, type StoredMeta } from "../api/kinds";
import type { KubeReader, Manifest } from "./client";

const MAX_MESSAGE_LENGTH = 1024;

/** Builds the Event object about `subject`. */
export function buildEvent(of: Kind, subject: Prefixed & { metadata: StoredMeta }, event: Event, now: Date): Manifest {
  const { name, namespace, uid } = subject.metadata;
  const { apiVersion, kind } = prefixedKind(of, subject);
  const fields = {
    type: event.type,
    reason: event.reason,
    message: event.message.slice(0, MAX_MESSAGE_LENGTH),
    involvedObject: { apiVersion, kind, name, namespace, uid },
    source: { component: "spark-operator" },
    count: 1,
    firstTimestamp: now.toISOString(),
    lastTimestamp: now.toISOString(),
  };
  return { ...fields, metadata: { namespace, name: `${name.slice(0, 63).replace(/[-.]+$/, "")}.${randomUUID()}` } };
}

/** Returns the newest Warning event about an object, as `reason: message`. */
export async function latestWarning(client: KubeReader, { namespace, uid }: StoredMeta): Promise<string | undefined> {
  const events = await client.list(EVENT, { namespace, fieldSelector: `involvedObject.uid=${uid},type=Warning` });
  const times = events.map((event) => Date.parse(event.lastTimestamp ?? event.metadata.creationTimestamp!));
  const latest = events[times.lastIndexOf(Math.max(...times))];
  return latest && `${latest.reason}: ${latest.message}`;
}
