import type { OperatorSettings } from "../../operator/api/install/settings";
import { refuse } from "../../operator/api/invalid-input";
import { parseSpec } from "../../operator/api/spark-application/parse";
import type { ApplicationSpec } from "../../operator/api/spark-application/spec";
import { checkApplication, checkRunnable } from "../../operator/build/application/check";
import { checkConnect } from "../../operator/build/connect/build-connect";
import { checkJobNamespace } from "./check-platform";

/** Refuses a job that could not run, or that Pulumi would run twice or wait on for ever. Gives its spec as stored. */
export function checkDeclaredApplication(
  metadata: { name: string; namespace: string; labels?: Record<string, string> },
  { spec: typed, wait }: { spec: unknown; wait?: boolean },
  settings: OperatorSettings,
): ApplicationSpec {
  checkJobNamespace(settings, metadata.namespace);
  const { application } = checkApplication(metadata, typed, settings);
  checkRunnable(application, settings);
  const { spec } = application;
  if (spec.timeToLiveSeconds !== undefined) {
    const remedy = "would delete the finished job, and the next `pulumi up` would run it again: remove it";
    refuse("spec.timeToLiveSeconds", spec.timeToLiveSeconds, remedy);
  }
  if (wait && (spec.suspend || spec.restartPolicy?.type === "Always")) {
    refuse("wait", wait, "waits for a job that is suspended or restarts for ever: remove it");
  }
  return parseSpec(typed);
}

/** Gives the server's URL. */
export function checkDeclaredConnect(
  metadata: { name: string; namespace: string },
  spec: unknown,
  settings: OperatorSettings,
): string {
  checkJobNamespace(settings, metadata.namespace);
  const { application, url } = checkConnect({ ...metadata, uid: "" }, spec, settings);
  checkRunnable(application, settings);
  return url;
}
