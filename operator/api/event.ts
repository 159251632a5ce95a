/** A Kubernetes Event, before it is tied to an object. */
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
