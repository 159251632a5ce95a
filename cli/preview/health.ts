// What is wrong with the live install. A preview alone would say "No changes" of one whose pods are dead.
import { messageOf } from "../../operator/kube/api-error";
import type { KubeClient } from "../../operator/kube/client";
import { checkInstall } from "../status/check-install";
import type { Preview } from "./plan/pulumi-cli";
import { settingsIn } from "./plan/states";
import { code, quoted } from "./text/markdown";

export interface Health {
  /** A line of Markdown for each fault. */
  readonly faults: string[];
  /** Why nothing could be checked, so that silence is not taken for health. */
  readonly warnings: string[];
}

/** Checks each install in the stack's state. Users' own jobs are left out, because no change to the stack fixes them. */
export async function healthOf({ stored }: Preview, connect: () => Promise<KubeClient>): Promise<Health> {
  // After a failed upgrade, the state holds one operator's settings twice.
  const installs = new Map(stored.flatMap(settingsIn).map((each) => [`${each.groupPrefix}/${each.namespace}`, each]));
  try {
    const found = [...installs.values()].map(async (each) =>
      checkInstall(await connect(), each, { installOnly: true }),
    );
    const faults = (await Promise.all(found))
      .flat()
      .filter(({ result, scope }) => result === "fault" && scope === "install")
      .map(
        ({ topic, subject, cause, remedy }) =>
          `The ${topic} ${code(subject)}: ${quoted(cause)}. Remedy: ${quoted(remedy!)}.`,
      );
    return { faults, warnings: [] };
  } catch (error) {
    const [reason] = messageOf(error).trim().split("\n");
    return {
      faults: [],
      warnings: [`the install's health could not be checked (${reason}): run spark-operator status`],
    };
  }
}
