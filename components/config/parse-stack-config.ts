import { InvalidInput, parseInput } from "../../operator/api/invalid-input";
import { crossChecks } from "./cross-checks";
import { stackConfigSchema, type StackConfig } from "./schema";

/** Whatever stands under another key ends up in a ConfigMap or a pod, where it would not stay secret. */
const KEYS_THAT_MAY_BE_SECRET = ["cluster", "applications", "historyServers"];

export interface RawConfig {
  /** By key without the project's prefix, as Pulumi hands them over: maps and lists are JSON. */
  readonly values: Readonly<Record<string, string>>;
  /** The keys under which any value is secret. Pulumi does not say which value. */
  readonly secretKeys: readonly string[];
}

/** Checks all of the stack config, and throws InvalidInput with every problem that it finds. */
export function parseStackConfig({ values, secretKeys }: RawConfig): StackConfig {
  const input = Object.fromEntries(Object.entries(values).map(([key, value]) => [key, decode(key, value)]));
  const config = parseInput(stackConfigSchema, input, { secretKeys });
  const problems = [
    ...secretKeys
      .filter((key) => !KEYS_THAT_MAY_BE_SECRET.includes(key))
      .map((key) => `${key} holds a secret, but its values are stored in the clear: set it without --secret`),
    ...crossChecks(config),
  ];
  if (problems.length > 0) throw new InvalidInput(problems);
  return config;
}

function decode(key: string, value: string): unknown {
  try {
    return /^[[{]/.test(value) ? JSON.parse(value) : value;
  } catch {
    throw new InvalidInput([`${key} starts like JSON but is not: write it as YAML in the stack file`]);
  }
}
