// An archive is a ConfigMap, which holds its scripts and its state, and which owns a claim and a Job of the same name.
import type { V1ConfigMap } from "@kubernetes/client-node";
import { z } from "zod";
import { contentHash } from "../../api/content-hash";
import { prefixedName, type Prefixed } from "../../api/group-prefix";
import type { StoredMeta } from "../../api/kinds";
import { ANNOTATIONS, labelsOf } from "../../api/labels";
import { derivedName } from "../../api/names";
import { SCRIPTS } from "./scripts";

export const MAX_DETAIL_LENGTH = 300;

const stateSchema = z.object({
  /** A hash of the image's name and the scripts. */
  key: z.string().max(16),
  /** An archive is never rewritten, because running JVMs have it mapped. The next one gets the next number. */
  number: z.int().min(1),
  phase: z.enum(["Making", "Ready", "Failed", "Retired"]),
  /** Why it failed or was retired. */
  detail: z.string().max(MAX_DETAIL_LENGTH).optional(),
  /** The PersistentVolume, by which the kubelet's events name the claim. */
  volume: z.string().max(253).optional(),
  /** When a job last used or wanted it, in epoch milliseconds. */
  lastUsed: z.number(),
});

export type ArchiveState = z.output<typeof stateSchema>;

export interface Archive extends ArchiveState {
  readonly metadata: StoredMeta;
}

export const keyFor = (image: string): string => contentHash([image, SCRIPTS_HASH]);
const SCRIPTS_HASH = contentHash(SCRIPTS);

/** The namespace's users can edit the state. One that cannot be read counts as an archive to remove. */
export function readArchive({ metadata: { annotations, ...metadata } }: { metadata: StoredMeta }): Archive {
  const { name, namespace, uid, resourceVersion, creationTimestamp } = metadata;
  const lean = { name, namespace, uid, resourceVersion, creationTimestamp };
  try {
    return { ...stateSchema.parse(JSON.parse(annotations![ANNOTATIONS.archive]!)), metadata: lean };
  } catch {
    return { key: "", number: 1, phase: "Retired", lastUsed: 0, metadata: lean };
  }
}

export function stateAnnotations(state: ArchiveState): Record<string, string> {
  const detail = state.detail?.slice(0, MAX_DETAIL_LENGTH);
  return { [ANNOTATIONS.archive]: JSON.stringify(stateSchema.parse({ ...state, detail })) };
}

export function archiveName(install: Prefixed, key: string, number: number): string {
  return derivedName(prefixedName("spark-fast-start", install), `${key.slice(0, 10)}-${number}`);
}

export function buildArchive(
  install: Prefixed,
  { namespace, image }: { namespace: string; image: string },
  state: ArchiveState,
): V1ConfigMap {
  const name = archiveName(install, state.key, state.number);
  return {
    metadata: { name, namespace, labels: { [labelsOf(install).archive]: name }, annotations: stateAnnotations(state) },
    immutable: true,
    data: { ...SCRIPTS, image },
  };
}
