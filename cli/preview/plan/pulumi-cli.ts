import { spawnSync } from "node:child_process";
import { resolve } from "node:path";
import { STACK_FILE_VARIABLE, WARNING_PREFIX } from "../../../components/config/parse-stack-config";
import type { Tree } from "../../../operator/api/tree";
import { maskValuesOf } from "../text/masking";

/** A resource as Pulumi stores it. Secret values are never in the clear. */
export interface ResourceState {
  readonly urn: string;
  readonly type: string;
  readonly custom?: boolean;
  readonly inputs?: Tree;
  readonly outputs?: Tree;
  readonly retainOnDelete?: boolean;
}

export interface Step {
  readonly op: string;
  readonly urn: string;
  /** The resource's state after the refresh. */
  readonly oldState?: ResourceState;
  readonly newState?: ResourceState;
  readonly diffReasons?: string[];
}

export interface Preview {
  /** The state before the refresh. */
  readonly stored: readonly ResourceState[];
  readonly steps: readonly Step[];
  readonly unchanged: number;
  /** The warnings about the stack config. */
  readonly warnings?: readonly string[];
}

interface Digest {
  readonly config?: Record<string, string>;
  readonly steps?: Step[];
  readonly changeSummary?: Record<string, number>;
  readonly diagnostics?: { severity?: string; message?: string }[];
}

export interface Target {
  readonly stack: string;
  readonly configFile?: string;
}

function pulumi(
  stack: string,
  args: string[],
  { env = {}, input = "" } = {},
): { isOk: boolean; stdout: string; stderr: string } {
  const flags = [`--stack=${stack}`, "--non-interactive", "--color=never"];
  const { status, stdout, stderr, error } = spawnSync("pulumi", [...args, ...flags], {
    encoding: "utf8",
    env: { ...process.env, ...env },
    input,
    maxBuffer: Infinity,
  });
  // Pulumi gives this advice when it finds no project.
  if (stderr?.includes("pass the fully qualified name"))
    throw new Error(`there is no Pulumi.yaml here: run the command in your project's folder`);
  if (error) throw new Error(`pulumi could not be run (${error.message}): install its CLI`, { cause: error });
  return { isOk: status === 0, stdout, stderr };
}

function outputOf(stack: string, args: string[], input?: string): string {
  const { isOk, stdout, stderr } = pulumi(stack, args, { input });
  if (!isOk) throw new Error(stderr);
  return stdout;
}

/** A stack's state, with its secrets encrypted. */
export interface StackExport {
  readonly deployment?: { readonly resources?: readonly ResourceState[] };
}

export function exportState(stack: string): StackExport {
  return JSON.parse(outputOf(stack, ["stack", "export"])) as StackExport;
}

export function importState(stack: string, state: StackExport): void {
  outputOf(stack, ["stack", "import"], JSON.stringify(state));
}

const configFlag = ({ configFile }: Target): string[] => (configFile ? [`--config-file=${configFile}`] : []);

/** Runs `pulumi preview` with a refresh. If the preview fails, throws an error with Pulumi's messages. */
export function runPreview(target: Target): Preview {
  const stored = exportState(target.stack).deployment?.resources ?? [];
  const env = target.configFile ? { [STACK_FILE_VARIABLE]: resolve(target.configFile) } : {};
  // A resource whose options alone change counts as the same.
  const args = ["preview", "--refresh", "--json", "--show-sames", ...configFlag(target)];
  const { isOk, stdout, stderr } = pulumi(target.stack, args, { env });
  const digest = JSON.parse(stdout || "{}") as Digest;
  const { steps = [], changeSummary = {} } = digest;
  const warnings = warningsIn(digest);
  if (isOk) return { stored, steps, unchanged: changeSummary.same ?? 0, warnings };
  // Pulumi would only say that the stored code cannot find a module.
  if (stored.some(needsMigration))
    throw new Error(
      `version 0.1.0 wrote this stack's state: run \`spark-operator migrate --stack ${target.stack}\` first`,
    );
  throw new Error(failureText(digest, stderr));
}

function warningsIn({ diagnostics = [] }: Digest): string[] {
  return diagnostics
    .filter(({ severity }) => severity === "warning")
    .flatMap(({ message = "" }) => message.trim().split(WARNING_PREFIX).slice(1));
}

/** Returns whether the resource is a dynamic one of ours that holds its provider's whole code, and not a stub. */
export function needsMigration({ type, outputs }: ResourceState): boolean {
  const code = outputs?.__provider;
  const isStub = typeof code === "string" && code.includes(".providers[this.type]");
  return type.startsWith("pulumi-nodejs:dynamic/spark-operator:") && !isStub;
}

/** Returns each of Pulumi's error messages once, without the credentials that the config holds in plain text. */
export function failureText({ diagnostics = [], config = {} }: Digest, stderr: string): string {
  const errors = diagnostics.filter(({ severity }) => severity === "error").map(({ message = "" }) => message);
  // Pulumi may repeat a message, with or without its prefix.
  const messages = new Map([...errors, stderr].map((text) => [text.trim().replace(/^error: /, ""), text.trim()]));
  const values = Object.entries(config).map(([key, value]) => ({ [key]: decoded(value) }));
  return maskValuesOf(values, [...messages.values()].join("\n").trim());
}

/** Pulumi gives maps and lists as JSON strings. */
function decoded(value: string): unknown {
  try {
    return JSON.parse(value);
  } catch {
    return value;
  }
}

export function configValue(target: Target, key: string): unknown {
  return JSON.parse(outputOf(target.stack, ["config", "get", key, ...configFlag(target)]));
}
