// What is wrong with the live install. A preview alone would say "No changes" of one whose pods are dead.
import type { KubeClient } from "../../operator/kube/client";
import { checkInstall } from "../status/check-install";
import type { Preview } from "./plan/pulumi-cli";
import { settingsIn } from "./plan/states";
import { code, quoted } from "./text/markdown";

/** Returns a line of Markdown for each fault of the installs in the stack's state. */
export async function faultsOf({ stored }: Preview, connect: () => Promise<KubeClient>): Promise<string[]> {
  // After a failed upgrade, the state holds one operator's settings twice.
  const installs = new Map(stored.flatMap(settingsIn).map((each) => [`${each.groupPrefix}/${each.namespace}`, each]));
  const found = [...installs.values()].map(async (settings) =>
    checkInstall(await connect(), settings, { installOnly: true }),
  );
  // A library program's cluster may be known only to that program.
  const checks = (await Promise.all(found.map((each) => each.catch(() => [])))).flat();
  return checks
    .filter(({ result, scope }) => result === "fault" && scope === "install")
    .map(
      ({ topic, subject, cause, remedy }) =>
        `The ${topic} ${code(subject)}: ${quoted(cause)}. Remedy: ${quoted(remedy!)}.`,
    );
}
