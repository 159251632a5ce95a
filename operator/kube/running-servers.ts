import type { V1PodTemplateSpec } from "@kubernetes/client-node";
import { DEPLOYMENT, type KubeObject } from "../api/kinds";
import { ignoreForbidden } from "./api-error";
import type { KubeReader } from "./client";

/**
 * Returns the live pod templates of a history server's Deployments, by name. A preview's identity has no rights yet in
 * a namespace that is new to the stack, and there the server has no Deployment either.
 */
export async function readRunningPods(
  client: KubeReader,
  objects: readonly KubeObject[],
): Promise<Map<string, V1PodTemplateSpec>> {
  const wanted = objects.filter(({ kind }) => kind === DEPLOYMENT.kind);
  const live = await Promise.all(wanted.map(({ metadata }) => client.get(DEPLOYMENT, metadata).catch(ignoreForbidden)));
  return new Map(
    live
      .filter((each) => each !== undefined)
      .map(({ metadata, spec }) => [metadata.name, spec!.template as V1PodTemplateSpec]),
  );
}
