import { randomUUID } from "node:crypto";
import { prefixedKind } from "../api/group-prefix";
import { EVENT, type Kind, type StoredMeta } from "../api/kinds";
import type { Runtime } from "./cache";
import { errorFields } from "./error-fields";

const MAX_BACKLOG = 5000;
const MAX_BACKLOG_FOR_MINOR = 200;
const MAX_MESSAGE_LENGTH = 1024;

export interface Event {
  readonly type: "Normal" | "Warning";
  readonly reason: string;
  readonly message: string;
  /** Minor events are dropped first when events arrive faster than they can be written. */
  readonly isMinor?: boolean;
}

export function warning(reason: string, message: string): Event {
  return { type: "Warning", reason, message };
}

/**
 * Writes events in the background, so that a reconcile never waits for an event or fails over one. Each namespace has
 * its own backlog, written one at a time, so a flood delays and drops only that namespace's events.
 */
export class EventRecorder {
  private readonly backlogs = new Map<string, { size: number; tail: Promise<unknown> }>();

  constructor(private readonly runtime: Runtime) {}

  record(subject: Kind, { name, namespace, uid }: StoredMeta, { isMinor, ...fields }: Event): void {
    const { client, log, now } = this.runtime;
    const backlog = this.backlogs.get(namespace) ?? { size: 0, tail: Promise.resolve() };
    if (backlog.size >= (isMinor ? MAX_BACKLOG_FOR_MINOR : MAX_BACKLOG)) return;
    const { apiVersion, kind } = prefixedKind(subject, client);
    const time = now().toISOString();
    const event = {
      ...fields,
      message: fields.message.slice(0, MAX_MESSAGE_LENGTH),
      metadata: { namespace, name: `${name.slice(0, 63).replace(/[-.]+$/, "")}.${randomUUID()}` },
      involvedObject: { apiVersion, kind, name, namespace, uid },
      source: { component: "spark-operator" },
      count: 1,
      firstTimestamp: time,
      lastTimestamp: time,
    };
    this.backlogs.set(namespace, backlog);
    backlog.size++;
    backlog.tail = backlog.tail
      .then(() => client.create(EVENT, event))
      .catch((error) => log.debug({ namespace, name, ...errorFields(error) }, "could not record the event"))
      .finally(() => --backlog.size === 0 && this.backlogs.delete(namespace));
  }

  async flush(): Promise<void> {
    await Promise.all([...this.backlogs.values()].map(({ tail }) => tail));
  }
}
