// Writes a team's Pod Security level. A level that the namespace had before is someone else's decision, so it is kept
// in an annotation: the team may not go below it, and gets it back when it no longer sets a level.
import { NAMESPACE } from "../../operator/api/kinds";
import type { KubeClient } from "../../operator/kube/client";
import type { PodSecurityLevel } from "../config/team-schema";
import { FORMER_LEVEL_ANNOTATION, formerLevelOf, NO_LEVEL, POD_SECURITY_LABEL } from "../manifests/team";

export async function setLevel(client: KubeClient, name: string, level: PodSecurityLevel): Promise<void> {
  const { metadata } = (await client.get(NAMESPACE, { name }))!;
  // A level that others have set already is left to them, so a deployer needs no right to change the Namespace for it.
  if (metadata.labels?.[POD_SECURITY_LABEL] === level) return;
  const annotations = { [FORMER_LEVEL_ANNOTATION]: formerLevelOf(metadata) ?? NO_LEVEL };
  await client.mergePatch(NAMESPACE, { name }, { metadata: { labels: { [POD_SECURITY_LABEL]: level }, annotations } });
}

export async function restoreLevel(client: KubeClient, name: string): Promise<void> {
  const { metadata } = (await client.get(NAMESPACE, { name }))!;
  if (!metadata.annotations?.[FORMER_LEVEL_ANNOTATION]) return;
  const labels = { [POD_SECURITY_LABEL]: formerLevelOf(metadata) ?? null };
  await client.mergePatch(
    NAMESPACE,
    { name },
    { metadata: { labels, annotations: { [FORMER_LEVEL_ANNOTATION]: null } } },
  );
}
