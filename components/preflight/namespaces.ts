// Checks the live namespaces before anything changes.
import * as pulumi from "@pulumi/pulumi";
import { InvalidInput } from "../../operator/api/invalid-input";
import { NAMESPACE, type StoredMeta } from "../../operator/api/kinds";
import { problem, type Problem } from "../../operator/api/problem";
import { ownValue } from "../../operator/api/tree";
import { ignoreForbidden } from "../../operator/kube/api-error";
import type { KubeClient } from "../../operator/kube/client";
import { stuckReason } from "../../operator/kube/namespace-deletion";
import { WARNING_PREFIX } from "../config/parse-stack-config";
import type { PlatformConfig } from "../config/platform-schema";
import { POD_SECURITY_LEVELS, type Team } from "../config/team-schema";
import { FORMER_LEVEL_ANNOTATION, formerLevelOf, NO_LEVEL, POD_SECURITY_LABEL } from "../manifests/team";

function levelProblems(metadata: StoredMeta, { podSecurity }: Team = {}): Problem[] {
  const { name, annotations, deletionTimestamp } = metadata;
  const former = formerLevelOf(metadata);
  const rank = (level: string | undefined): number => POD_SECURITY_LEVELS.findIndex((each) => each === level);
  if (!podSecurity || deletionTimestamp || rank(podSecurity) >= rank(former)) return [];
  const release = annotations?.[FORMER_LEVEL_ANNOTATION]
    ? `kubectl annotate namespace ${name} ${FORMER_LEVEL_ANNOTATION}=${NO_LEVEL} --overwrite`
    : `kubectl label namespace ${name} ${POD_SECURITY_LABEL}-`;
  const message = `is weaker than ${former}, which someone else gave the namespace: write ${former}, or have them run \`${release}\``;
  return [problem(`teams.${name}.podSecurity`, podSecurity, message)];
}

/**
 * Throws InvalidInput if a team would weaken a level that others set. A preview also warns of a namespace that is stuck
 * in its deletion, at which `up` would fail.
 */
export async function checkNamespaces(client: KubeClient, config: PlatformConfig): Promise<void> {
  const names = [...new Set([config.namespace, ...config.jobNamespaces.names])];
  const found = await Promise.all(names.map((name) => client.get(NAMESPACE, { name }).catch(ignoreForbidden)));
  const live = found.filter((each) => each !== undefined);
  if (pulumi.runtime.isDryRun()) {
    for (const reason of live.flatMap((each) => stuckReason(each, Date.now()) ?? []))
      await pulumi.log.warn(`${WARNING_PREFIX}\`up\` will fail, because ${reason}`);
  }
  const problems = live.flatMap(({ metadata }) => levelProblems(metadata, ownValue(config.teams, metadata.name)));
  if (problems.length > 0) throw new InvalidInput(problems);
}
