import { EVENT } from "../../../api/kinds";
import { isStuckOnArchive, MOUNT_GRACE_MS, type Archive } from "../../../core/fast-start";
import type { KubeReader, ObjectRef } from "../../../kube/client";
import { pendingWithArchive } from "../decide/fast-start";
import type { Observation } from "../decide/observation";
import type { TrackedPod } from "../decide/pods";

export interface ArchiveLookup {
  get(ref: ObjectRef): Archive | undefined;
}

/** Returns the pods that cannot mount their fast-start archive. The first pending pod is checked for all of them. */
export async function findStuckPods(
  client: KubeReader,
  archives: ArchiveLookup,
  observation: Observation,
): Promise<TrackedPod[] | undefined> {
  const pending = pendingWithArchive(observation);
  const [pod] = pending;
  if (!pod) return undefined;
  const { namespace, uid, creationTimestamp } = pod.metadata;
  const ageMs = observation.now.getTime() - Date.parse(creationTimestamp!);
  if (ageMs < MOUNT_GRACE_MS) return undefined;
  const selection = { namespace, fieldSelector: `involvedObject.uid=${uid}` };
  const events = pod.isScheduled && !pod.blocker ? await client.list(EVENT, selection) : [];
  const archive = { name: pod.archive!, volume: archives.get({ namespace, name: pod.archive })?.volume };
  return isStuckOnArchive({ ...pod, ageMs, events }, archive) ? pending : undefined;
}
