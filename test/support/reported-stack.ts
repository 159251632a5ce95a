// A deployed stack, and the preview reports of changes to it.
import { cli } from "./cli";
import { kubectl, removeClusterObjects, unique } from "./cluster";
import { otherStack } from "./pulumi";

export function useReportedStack(
  configFor: (names: Record<"prefix" | "home" | "jobs" | "team" | "other", string>) => object,
) {
  const prefix = unique("trial-report");
  const names = {
    prefix,
    home: `${prefix}-home`,
    jobs: `${prefix}-jobs`,
    team: `${prefix}-team`,
    other: `${prefix}-other`,
  };
  const config: any = {
    cluster: { context: "sandbox" },
    crds: { groupPrefix: prefix },
    namespace: names.home,
    jobNamespaces: { names: [names.jobs] },
    operator: { nodeImage: "localhost/node:24" },
    ui: { ingressClassName: "nginx" },
    ...configFor(names),
  };
  let stack: Awaited<ReturnType<typeof otherStack>>;

  beforeAll(async () => {
    stack = await otherStack(prefix, config);
    await stack.up();
  }, 600_000);

  afterAll(async () => {
    await removeClusterObjects(prefix);
    await kubectl("delete", "namespace", names.home, names.jobs, names.team, "--ignore-not-found", "--wait=false");
  });

  return {
    ...names,
    config,
    up: (changes: object) => stack.up(changes),
    /** `sentences` has the lines before the first diff. */
    async report(changes: object, env = {}) {
      const result = await cli(["preview", `--stack=${prefix}`, `--config-file=${stack.fileWith(changes)}`], env);
      if (result.code === 1) throw new Error(result.stdout + result.stderr);
      return { ...result, sentences: result.stdout.split(/^\*\*/m)[0].match(/^- .*/gm) ?? [] };
    },
  };
}
