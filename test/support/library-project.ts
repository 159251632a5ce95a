import { mkdtempSync, readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { run, succeeded } from "./cluster";

/**
 * A copy of examples/library outside the checkout, with the package from `npm pack`. The sandbox reaches no registry,
 * so the package's dependencies, and none that is only for development, are copied from the checkout.
 */
export async function libraryProject() {
  const directory = mkdtempSync(`${tmpdir()}/library-`);
  const { packages } = JSON.parse(readFileSync("package-lock.json", "utf8"));
  const dependencies = Object.keys(packages).filter(
    (path) => path.split("node_modules").length === 2 && !packages[path].dev,
  );
  const script = `
    cp examples/library/* "$0"; echo '{ "name": "my-platform" }' > "$0/package.json"
    for path in "$@"; do [ ! -e "$path" ] || cp -a --parents "$path" "$0"; done
    npm pack --silent --pack-destination "$0"; cd "$0"
    mkdir node_modules/pulumi-spark-operator; tar -xzf *.tgz --strip-components=1 -C node_modules/pulumi-spark-operator`;
  succeeded(await run("bash", ["-ec", script, directory, ...dependencies]));
  return directory;
}
