// Usage: npm run preview -- --stack NAME… [--out FILE] [--config-file FILE]
import { writeFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { SPARK_APPLICATION } from "../../operator/api/spark-application/kind";
import { messageOf } from "../../operator/kube/api-error";
import { connect, type Connection } from "../../operator/kube/connect";
import { changesOf } from "./changes";
import { deletesApplicationCrd, impactsOf } from "./impact";
import { configValue, runPreview, type Target } from "./pulumi-cli";
import { buildReport, EXIT_CODES, exitCodeOf, MAX_STACKS, type StackResult } from "./report";

async function countApplications(target: Target, crd: string): Promise<number> {
  const apiVersion = SPARK_APPLICATION.apiVersion.replace(/^[^/]+/, crd.slice(crd.indexOf(".") + 1));
  const client = await connect(configValue(target, "cluster") as Connection);
  return (await client.list({ ...SPARK_APPLICATION, apiVersion }, {})).length;
}

async function previewStack(target: Target): Promise<StackResult> {
  const { stack } = target;
  try {
    const preview = runPreview(target);
    const changes = changesOf(preview);
    const crd = changes.find(deletesApplicationCrd);
    // The report is still right without the number.
    const applications = crd ? await countApplications(target, crd.name).catch(() => undefined) : undefined;
    return {
      stack,
      changes,
      impacts: changes.flatMap((change) => impactsOf(change, applications)),
      unchanged: preview.unchanged,
    };
  } catch (error) {
    return { stack, failure: messageOf(error) };
  }
}

async function main(): Promise<number> {
  const { values, positionals } = parseArgs({
    options: { stack: { type: "string", multiple: true }, out: { type: "string" }, "config-file": { type: "string" } },
    allowPositionals: true,
  });
  const stacks = [...new Set([...(values.stack ?? []), ...positionals])];
  if (stacks.length === 0 || stacks.length > MAX_STACKS) {
    throw new Error(`name from 1 to ${MAX_STACKS} stacks: npm run preview -- --stack NAME… [--out FILE]`);
  }
  const results: StackResult[] = [];
  for (const stack of stacks) results.push(await previewStack({ stack, configFile: values["config-file"] }));
  if (values.out) writeFileSync(values.out, buildReport(results));
  else process.stdout.write(buildReport(results));
  return exitCodeOf(results);
}

main().then(
  (code) => (process.exitCode = code),
  (error: unknown) => {
    process.stderr.write(`${messageOf(error)}\n`);
    process.exitCode = EXIT_CODES.failed;
  },
);
