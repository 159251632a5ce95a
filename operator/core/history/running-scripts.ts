import type { V1Container, V1PodSpec, V1PodTemplateSpec } from "@kubernetes/client-node";
import { contentHash } from "../../api/content-hash";
import { overlay } from "../submission/pods/merge";

export const CONFIG_CHECKSUM = "checksum/config";

/** The position of the script in `shellArgs`. */
const SCRIPT = 2;

/**
 * Keeps the scripts of a running server that lack only the lines which a later release put first, so that an upgrade
 * restarts no server. Those lines adapt to the image and the user, so the server gets them when either of the two or
 * its config changes.
 */
export function keepRunningScripts(wanted: V1PodTemplateSpec, running?: V1PodTemplateSpec): V1PodTemplateSpec {
  if (!running || circumstancesOf(wanted) !== circumstancesOf(running)) return wanted;
  const keep = (container: V1Container): V1Container => {
    const script = containersOf(running.spec!).find(({ name }) => name === container.name)?.args?.[SCRIPT];
    const isEarlier = script !== undefined && container.args?.[SCRIPT]?.endsWith(`\n${script}`);
    return isEarlier ? { ...container, args: container.args!.with(SCRIPT, script) } : container;
  };
  const { containers, initContainers } = wanted.spec!;
  const kept = { containers: containers.map(keep), initContainers: initContainers?.map(keep) };
  return { ...wanted, spec: overlay(wanted.spec!, kept) };
}

function containersOf({ initContainers = [], containers }: V1PodSpec): V1Container[] {
  return [...initContainers, ...containers];
}

function circumstancesOf({ metadata, spec }: V1PodTemplateSpec): string {
  const containers = containersOf(spec!).map(({ name, image, securityContext }) => [
    name,
    { image, user: securityContext?.runAsUser ?? spec!.securityContext?.runAsUser },
  ]);
  return contentHash([metadata?.annotations?.[CONFIG_CHECKSUM], Object.fromEntries(containers)]);
}
