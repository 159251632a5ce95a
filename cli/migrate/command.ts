// Version 0.1.0 stored each dynamic provider's whole code in the state. Pulumi runs that code to refresh or delete a
// resource, and it loads files that no longer exist. `pulumi up --refresh=false` replaces it only in the resources that
// it can update: not in an entry that was removed, nor in the wait for a job that was deleted by hand.
import { parseArgs } from "node:util";
import { storedCodeFor, type ProviderType } from "../../components/providers/dynamic-resource";
import { exportState, importState, needsMigration, type ResourceState } from "../preview/plan/pulumi-cli";

export const HELP = `Usage: spark-operator migrate --stack NAME

Make the Pulumi state that version 0.1.0 wrote work with this version. It changes nothing in the cluster, and leaves a
later version's state alone. Run it in the folder of Pulumi.yaml, while no update of the stack is running.

Options:
  --stack NAME  The stack
`;

/** Returns the resource with the code that the program would store for it, so that no preview shows a change. */
async function withStub(resource: ResourceState): Promise<ResourceState> {
  if (!needsMigration(resource)) return resource;
  const __provider = await storedCodeFor(resource.type.split(":").at(-1) as ProviderType);
  return { ...resource, inputs: { ...resource.inputs, __provider }, outputs: { ...resource.outputs, __provider } };
}

export async function run(args: string[]): Promise<number> {
  const { stack } = parseArgs({ args, options: { stack: { type: "string" } } }).values;
  if (!stack) throw new Error("--stack is missing: see spark-operator migrate --help");
  const state = exportState(stack);
  const stored = state.deployment?.resources ?? [];
  const count = stored.filter(needsMigration).length;
  if (count === 0) {
    process.stdout.write(`The stack ${stack} needs no migration.\n`);
    return 0;
  }
  const resources = await Promise.all(stored.map(withStub));
  importState(stack, { ...state, deployment: { ...state.deployment, resources } });
  process.stdout.write(`Replaced the provider code of ${count} resources in the stack ${stack}.\n`);
  return 0;
}
