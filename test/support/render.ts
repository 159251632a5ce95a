import { run, succeeded } from "./cluster";
import { scratchDirectory } from "./projects";

/** Runs `npm run render` with no cluster in reach, and gives the directory. */
export async function render(stackFile: string, checkout = ".") {
  const out = scratchDirectory("rendered");
  const args = ["run", `--prefix=${checkout}`, "--silent", "render", "--", "--config-file", stackFile, "--out", out];
  succeeded(await run("npm", args, { env: { KUBECONFIG: "/dev/null" } }));
  return out;
}
