// `pulumi up` of many routes and applications, beside as many plain ConfigMaps. Pulumi writes its whole state at each
// step, so both are added to the same install.
import { readFileSync, symlinkSync } from "node:fs";
import { resolve } from "node:path";
import { parse, stringify } from "yaml";
import { kubectl, removeClusterObjects, run, succeeded, unique } from "../support/cluster";
import { writeFiles } from "../support/files";
import { LOCAL_ONLY, stackFile } from "../support/pulumi";
import { SPEC } from "./burst";
import { median, report, secondsFor } from "./figures";

const ENTRIES = 200;
/** The first shows the share of the program and its providers. */
const MODES = { "state written once": { PULUMI_SKIP_CHECKPOINTS: "true" }, "state written at each step": {} };

const namesOf = (stem: string, count: number) => Array.from({ length: count }, (_, index) => `${stem}-${index}`);

function entries(count: number) {
  const names = namesOf("job", count);
  const routes = names.map((name) => [name, { application: name, url: `localhost:14040/bench/${name}` }]);
  return {
    ui: { ingressClassName: "nginx", routes: Object.fromEntries(routes) },
    applications: Object.fromEntries(names.map((name) => [name, { spec: SPEC }])),
  };
}

/** A project with this checkout's settings and another program. */
export function projectOf(program: string) {
  const project = { ...parse(readFileSync("Pulumi.yaml", "utf8")), main: "main.js" };
  const main = `module.exports = require(${JSON.stringify(resolve(program))});`;
  const directory = writeFiles({ "Pulumi.yaml": stringify(project), "main.js": main });
  for (const name of ["node_modules", "package.json", "tsconfig.json", "transpile-cache.cjs"])
    symlinkSync(resolve(name), `${directory}/${name}`);
  return directory;
}

export async function pulumi({ runs }: { runs: number }) {
  const groupPrefix = unique("trial");
  const project = projectOf("test/bench/pulumi-program.ts");
  const home = `${groupPrefix}-operator`;
  const namespace = `${groupPrefix}-jobs`;
  const bare = { ...LOCAL_ONLY, ui: undefined, runRecords: false, userRoles: false };
  const config = { ...bare, crds: { groupPrefix }, namespace: home, jobNamespaces: [namespace] };
  const inStack = (args: string[], options = {}) =>
    run("pulumi", [...args, `--cwd=${project}`, `--stack=${groupPrefix}`, "--non-interactive"], options).then(
      succeeded,
    );
  const up = (count: number, configMaps: string[] = [], env = {}) =>
    inStack(["up", "--yes", "--skip-preview", `--config-file=${stackFile({ ...config, ...entries(count) })}`], {
      env: { ...env, CONFIG_MAPS: configMaps.join() },
    });
  await inStack(["stack", "init", "--no-select"]);
  await up(0);
  const { stdout: installed } = await inStack(["stack", "export"]);

  // Deleting the objects and restoring the state is much quicker than another `up`.
  async function time(work: () => Promise<unknown>) {
    const seconds = await secondsFor(work);
    const kinds = `sparkapplications.${groupPrefix}.sparkoperator.k8s.io,ingresses,services,pods,configmaps`;
    await kubectl("delete", kinds, "--all", `--namespace=${namespace}`, "--wait=false");
    await inStack(["stack", "import"], { input: installed });
    return seconds;
  }
  for (const [title, env] of Object.entries(MODES)) {
    const ratios = [];
    while (ratios.length < runs) {
      const plain = await time(() => up(0, namesOf("plain", 2 * ENTRIES), env));
      const ours = await time(() => up(ENTRIES, [], env));
      console.log(`${2 * ENTRIES} ConfigMaps ${plain.toFixed(0)} s; routes and applications ${ours.toFixed(0)} s`);
      ratios.push(ours / plain);
    }
    const ratio = median(ratios);
    report(
      `${ENTRIES} routes and applications, ${title}`,
      `${ratio.toFixed(2)} times as long`,
      "at most 2",
      ratio <= 2,
    );
  }
  await removeClusterObjects(groupPrefix);
  await kubectl("delete", "namespace", home, namespace, "--wait=false");
}
