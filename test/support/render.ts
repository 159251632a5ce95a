import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { run, succeeded } from "./cluster";

/** Runs `npm run render` with no cluster in reach, and gives the directory. */
export async function render(stackFile: string) {
  const out = mkdtempSync(`${process.env.SANDBOX_RUN_DIR ?? tmpdir()}/rendered-`);
  const args = ["run", "--silent", "render", "--", "--config-file", stackFile, "--out", out];
  succeeded(await run("npm", args, { env: { KUBECONFIG: "/dev/null" } }));
  return out;
}
