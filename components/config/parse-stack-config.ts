import { InvalidInput, orInvalid, parseInput, problem } from "../../operator/api/invalid-input";
import { checkApplication } from "../../operator/applications/check";
import { isJobNamespace } from "../../operator/settings";
import { stackConfigSchema, type StackConfig } from "./schema";

/** Whatever stands under another key ends up in a ConfigMap or a pod, where it would not stay secret. */
const KEYS_THAT_MAY_BE_SECRET = ["cluster", "applications"];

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
    ...Object.keys(config.applications).flatMap((name) => applicationProblems(config, name)),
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

/** An entry's own namespace, or the first job namespace. */
export function namespaceOf(
  { jobNamespaces }: Pick<StackConfig, "jobNamespaces">,
  entry: { namespace?: string },
): string {
  return entry.namespace ?? jobNamespaces.names[0] ?? "default";
}

function namespaceProblems(config: StackConfig, key: string, name: string): string[] {
  // A namespace's labels are not known here, so any selector is given the benefit of the doubt.
  const jobNamespaces = { ...config.jobNamespaces, selector: config.jobNamespaces.selector && {} };
  if (isJobNamespace({ ...config, jobNamespaces }, { name })) return [];
  return [problem(`${key}.namespace`, name, "is not a job namespace: add it to jobNamespaces")];
}

function applicationProblems(config: StackConfig, name: string): string[] {
  const key = `applications.${name}`;
  const application = config.applications[name]!;
  const { spec, labels, wait } = application;
  const namespace = namespaceOf(config, application);
  const checked = orInvalid(() => checkApplication({ name, namespace, labels }, spec));
  const problems = checked instanceof InvalidInput ? checked.problems.map((text) => `${key}: ${text}`) : [];
  if (spec.timeToLiveSeconds !== undefined) {
    const remedy = "would delete the finished job, and the next `pulumi up` would run it again: remove it";
    problems.push(problem(`${key}.spec.timeToLiveSeconds`, spec.timeToLiveSeconds, remedy));
  }
  if (wait && (spec.suspend || spec.restartPolicy?.type === "Always")) {
    problems.push(problem(`${key}.wait`, wait, "waits for a job that is suspended or restarts for ever: remove it"));
  }
  return [...namespaceProblems(config, key, namespace), ...problems];
}
