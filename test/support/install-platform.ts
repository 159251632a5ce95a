import { spawnSync } from "node:child_process";

/** Brings the sandbox to the state of stack `local`, which every cluster test starts from and returns to. */
export default function installPlatform() {
  if (!process.env.SANDBOX_RUN_DIR) throw new Error("Cluster tests run in the sandbox: use `npm test`.");
  const { status, stdout, stderr } = spawnSync("pulumi", ["up", "--yes", "--skip-preview"], { encoding: "utf8" });
  if (status !== 0) throw new Error(`pulumi up failed:\n${stdout}${stderr}`);
}
