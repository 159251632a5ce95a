import { contentHash } from "../content-hash";
import { InvalidInput, parseInput, problem } from "../invalid-input";
import { withDefaults } from "./defaults";
import { applicationSpecSchema, type ApplicationSpec } from "./spec";

/** Half of what a ConfigMap may hold, and a third of etcd's limit for the whole object. */
const MAX_SPEC_BYTES = 512 * 1024;

/** The stored spec in canonical form, with its defaults. Throws InvalidInput. */
export function parseSpec(spec: unknown, root = "spec"): ApplicationSpec {
  const bytes = Buffer.byteLength(JSON.stringify(spec ?? null));
  if (bytes > MAX_SPEC_BYTES) {
    const remedy = `takes ${bytes} bytes, above the limit of ${MAX_SPEC_BYTES}: move large values to a file or ConfigMap`;
    throw new InvalidInput([problem(root, undefined, remedy)]);
  }
  return withDefaults(parseInput(applicationSpecSchema, spec, { root }));
}

/** The name becomes a label value and starts the names of Services. */
export function checkApplicationName(name: string, key = "metadata.name"): void {
  if (/^[a-z]([-a-z0-9]{0,61}[a-z0-9])?$/.test(name)) return;
  const remedy = "is not a valid name: use at most 63 lower-case letters, digits and inner hyphens, a letter first";
  throw new InvalidInput([problem(key, name, remedy)]);
}

/** Changes when an edit calls for a new run. The fields left out take effect on the present one. */
export function runHash(spec: ApplicationSpec): string {
  const {
    suspend,
    timeToLiveSeconds,
    startDeadlineSeconds,
    restartPolicy,
    failureRetries,
    retryInterval,
    sparkUIOptions,
    driverIngressOptions,
    ...runFields
  } = spec;
  return contentHash(runFields);
}
