import { existsSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { parseArgs } from "node:util";
import { refuse } from "../../operator/api/invalid-input";
import { SPARK_APPLICATION } from "../../operator/api/spark-application/kind";
import { messageOf } from "../../operator/kube/api-error";
import type { KubeClient } from "../../operator/kube/client";
import { connect, type Connection } from "../../operator/kube/connect";
import { healthOf } from "./health";
import { impactsOf } from "./impacts";
import { changesOf } from "./plan/changes";
import { configValue, runPreview, type Preview, type Target } from "./plan/pulumi-cli";
import { countRecords } from "./plan/record-counts";
import { keptSettings } from "./plan/states";
import { countUnserved, narrowingsOf } from "./plan/unserved";
import { buildReport, EXIT_CODES, exitCodeOf, MAX_STACKS, type StackResult } from "./report";
import { deletesCrdOf } from "./rules/cluster";
import { reportSizing } from "./sizing";

export const HELP = `Usage: spark-operator preview --stack NAME... [--out FILE] [--config-file FILE]

Report what \`pulumi up\` would change, as Markdown for a pull request.
Run it in the folder of Pulumi.yaml. It needs the Pulumi CLI, and changes nothing.

Options:
  --stack NAME...     The stacks, at most ${MAX_STACKS}
  --out FILE          Write the report there, and not to standard output
  --config-file FILE  Use this stack file in place of Pulumi.NAME.yaml

Exit codes: ${EXIT_CODES.unchanged} no changes, ${EXIT_CODES.failed} a preview failed, ${EXIT_CODES.changes} changes or drift, ${EXIT_CODES.destructive} destructive changes
`;

/**
 * A program that uses the library has no `cluster` key, and nor has a stack that takes it from `defaults`. Their
 * connection is taken from the state, if that names one context and no kubeconfig.
 */
function connectionOf(target: Target, { stored }: Preview): Connection {
  try {
    return configValue(target, "cluster") as Connection;
  } catch (error) {
    const connections = stored.flatMap(({ inputs }) => (inputs?.cluster ?? []) as Connection | Connection[]);
    const context = connections[0]?.context;
    if (typeof context === "string" && connections.every((each) => each.context === context && !each.kubeconfig))
      return connections[0]!;
    throw error;
  }
}

async function countApplications(client: KubeClient, crd: string): Promise<number> {
  const apiVersion = SPARK_APPLICATION.apiVersion.replace(/^[^/]+/, crd.slice(crd.indexOf(".") + 1));
  return (await client.list({ ...SPARK_APPLICATION, apiVersion }, {})).length;
}

async function previewStack(target: Target): Promise<StackResult> {
  const { stack } = target;
  try {
    const preview = runPreview(target);
    const open = async (): Promise<KubeClient> => connect(connectionOf(target, preview));
    let connected: Promise<KubeClient> | undefined;
    // A failure to connect does not fail the report: each part that needs the cluster says what it could not find out.
    const clientFor = async (groupPrefix?: string): Promise<KubeClient> =>
      (await (connected ??= open())).withGroupPrefix(groupPrefix);
    const changes = changesOf(preview);
    const crd = changes.find((change) => deletesCrdOf(SPARK_APPLICATION, change));
    const [applications, unserved, records, sizing, health] = await Promise.all([
      crd &&
        clientFor()
          .then((client) => countApplications(client, crd.name))
          .catch(() => undefined),
      Promise.all(narrowingsOf(preview).map((each) => countUnserved(each, () => clientFor(each.before.groupPrefix)))),
      Promise.all(keptSettings(preview).map((each) => countRecords(each, clientFor))),
      reportSizing(preview, clientFor),
      healthOf(preview, clientFor),
    ]);
    const impacts = impactsOf(preview, { applications, unserved: unserved.flat(), records: records.flat() });
    const warnings = [...(preview.warnings ?? []), ...health.warnings];
    return { stack, changes, impacts, sizing, faults: health.faults, unchanged: preview.unchanged, warnings };
  } catch (error) {
    return { stack, failure: messageOf(error) };
  }
}

export async function run(args: string[]): Promise<number> {
  const { values, positionals } = parseArgs({
    args,
    options: { stack: { type: "string", multiple: true }, out: { type: "string" }, "config-file": { type: "string" } },
    allowPositionals: true,
  });
  const stacks = [...new Set([...(values.stack ?? []), ...positionals])];
  if (stacks.length === 0 || stacks.length > MAX_STACKS) {
    throw new Error(`name from 1 to ${MAX_STACKS} stacks: spark-operator preview --stack NAME… [--out FILE]`);
  }
  const { out, "config-file": configFile } = values;
  // Pulumi would take a missing file for an empty one.
  if (configFile && !existsSync(configFile)) refuse("--config-file", configFile, "does not exist: check the path");
  if (out && !existsSync(dirname(out))) refuse("--out", out, "is in a folder that does not exist: create it");
  const results: StackResult[] = [];
  for (const stack of stacks) results.push(await previewStack({ stack, configFile }));
  if (out) writeFileSync(out, buildReport(results));
  else process.stdout.write(buildReport(results));
  return exitCodeOf(results);
}
