import type { Event } from "../api/event";
import { EVENT, type Kind, type StoredMeta } from "../api/kinds";
import { buildEvent } from "../kube/event";
import type { Runtime } from "./cache";
import { errorFields } from "./error-fields";

const MAX_BACKLOG = 5000;
const MAX_BACKLOG_FOR_MINOR = 200;

/**
 * Writes events in the background, so that a reconcile never waits for an event or fails over one. Each namespace has
 * its own backlog, written one at a time, so a flood delays and drops only that namespace's events.
 */
export class EventRecorder {
  private readonly backlogs = new Map<string, { size: number; tail: Promise<unknown> }>();

  constructor(private readonly runtime: Runtime) {}

  emit(subject: Kind, metadata: StoredMeta, event: Event): void {
    const { name, namespace } = metadata;
    const { client, log, now } = this.runtime;
    const backlog = this.backlogs.get(namespace) ?? { size: 0, tail: Promise.resolve() };
    if (backlog.size >= (event.isMinor ? MAX_BACKLOG_FOR_MINOR : MAX_BACKLOG)) return;
    const object = buildEvent(subject, { groupPrefix: client.groupPrefix, metadata }, event, now());
    this.backlogs.set(namespace, backlog);
    backlog.size++;
    backlog.tail = backlog.tail
      .then(() => client.create(EVENT, object))
      .catch((error) => log.debug({ namespace, name, ...errorFields(error) }, "could not emit the Event"))
      .finally(() => --backlog.size === 0 && this.backlogs.delete(namespace));
  }

  async flush(): Promise<void> {
    await Promise.all([...this.backlogs.values()].map(({ tail }) => tail));
  }
}
