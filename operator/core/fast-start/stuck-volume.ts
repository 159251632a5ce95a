import type { CoreV1Event } from "@kubernetes/client-node";
import type { Archive } from "./archive";
import { ARCHIVE_VOLUME } from "./mount";

/** A first mount can fail and the next succeed, so a pod gets this long even if an event blames the archive. */
export const MOUNT_GRACE_MS = 5000;
/** A mount that hangs causes no event. */
const SILENCE_LIMIT_MS = 60_000;

/** How the scheduler says that some volume, which it does not name, keeps a pod off its nodes. */
const UNSCHEDULABLE = /volume node affinity|PersistentVolume's node affinity|available volume zone|max volume count/;

export interface PendingPod {
  readonly ageMs: number;
  /** What the pod's own status gives as the reason, if anything. */
  readonly blocker?: string;
  readonly isScheduled: boolean;
  readonly events: readonly Pick<CoreV1Event, "reason" | "message">[];
}

/** Returns whether a pod waits for its archive's volume, and not for a node, an image or a volume of its own. */
export function isStuckOnArchive(
  { ageMs, blocker = "", isScheduled, events }: PendingPod,
  { name, volume = name }: { name: string } & Pick<Archive, "volume">,
): boolean {
  if (!isScheduled) return blocker.includes(name) || UNSCHEDULABLE.test(blocker);
  // The kubelet turns to the images once it has mounted every volume.
  if (blocker || events.some(({ reason = "" }) => /^(Pulling|Pulled|FailedCreatePodSandBox)$/.test(reason)))
    return false;
  const failures = events.filter(({ reason = "" }) => /^Failed(Mount|AttachVolume)$/.test(reason));
  if (failures.length === 0) return ageMs >= SILENCE_LIMIT_MS;
  return failures.some(({ message = "" }) => [name, volume, ARCHIVE_VOLUME].some((each) => message.includes(each)));
}
