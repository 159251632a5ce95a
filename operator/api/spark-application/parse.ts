import { contentHash } from "../content-hash";
import { InvalidInput, orInvalid, parseInput } from "../invalid-input";
import { checkSpecSize } from "../spec-size";
import { withDefaults } from "./defaults";
import { applicationSpecSchema, type ApplicationSpec } from "./spec";

/** The stored spec in canonical form, with its defaults. Throws InvalidInput. */
export function parseSpec(spec: unknown): ApplicationSpec {
  checkSpecSize(spec);
  return withDefaults(parseInput(applicationSpecSchema, spec, { root: "spec" }));
}

/** The fields whose edits take effect on the present run. */
export const LIVE_FIELDS: readonly string[] = [
  "suspend",
  "timeToLiveSeconds",
  "startDeadlineSeconds",
  "restartPolicy",
  "failureRetries",
  "retryInterval",
  "sparkUIOptions",
  "driverIngressOptions",
] satisfies (keyof ApplicationSpec)[];

/** Changes when an edit calls for a new run. */
export function runHash(spec: ApplicationSpec): string {
  return contentHash(Object.fromEntries(Object.entries(spec).filter(([field]) => !LIVE_FIELDS.includes(field))));
}

/** The same for a spec as it is stored, valid or not. */
export function storedRunHash(spec: unknown): string {
  const hash = orInvalid(() => runHash(parseSpec(spec)));
  return hash instanceof InvalidInput ? contentHash(spec) : hash;
}
