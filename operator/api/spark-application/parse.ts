import { contentHash } from "../content-hash";
import { parseInput } from "../invalid-input";
import { checkSpecSize } from "../spec-size";
import { withDefaults } from "./defaults";
import { applicationSpecSchema, type ApplicationSpec } from "./spec";

/** The stored spec in canonical form, with its defaults. Throws InvalidInput. */
export function parseSpec(spec: unknown): ApplicationSpec {
  checkSpecSize(spec);
  return withDefaults(parseInput(applicationSpecSchema, spec, { root: "spec" }));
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
