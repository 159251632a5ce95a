import { SPARK_HISTORY_SERVER } from "../../operator/api/history-server/kind";
import { groupOf } from "../../operator/api/kinds";
import { mergeTrees } from "../../operator/api/tree";
import { eventually, sandboxClient } from "./cluster";

/** The kind's name for kubectl. The unqualified one could also match another test's API group. */
export const HISTORY_SERVERS = `${SPARK_HISTORY_SERVER.plural}.${groupOf(SPARK_HISTORY_SERVER)}`;

const SERVE = "mkdir -p api/v1; echo tiny > api/v1/version; trap exit TERM; httpd -f -p 18080 & wait";

/** A history server whose pod only answers its probe: all of the reconciling, and no JVM. */
export const tinyServer = (changes: object = {}): any =>
  mergeTrees(
    {
      image: { repository: "localhost/busybox", tag: "1" },
      sparkHistory: { commandArgsOverrides: ["sh", "-c", `cd /var/spark-history; ${SERVE}`] },
    },
    changes,
  );

/** Waits for the Ready condition to give this reason for the present spec. */
export function serverReaches(ref: { namespace: string; name: string }, reason: string, limitSeconds?: number) {
  return eventually(async () => {
    const { metadata, status } = (await (await sandboxClient()).get(SPARK_HISTORY_SERVER, ref))!;
    const ready = status!.conditions!.find(({ type }) => type === "Ready")!;
    if (ready.reason !== reason || ready.observedGeneration !== metadata.generation)
      throw new Error(JSON.stringify(ready));
    return { ...status!, message: ready.message };
  }, limitSeconds);
}
