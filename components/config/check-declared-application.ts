import type { OperatorSettings } from "../../operator/api/install/settings";
import { refuse } from "../../operator/api/invalid-input";
import { parseSpec } from "../../operator/api/spark-application/parse";
import type { ApplicationSpec } from "../../operator/api/spark-application/spec";
import { checkApplication, checkRunnable } from "../../operator/build/application/check";
import { checkConnect } from "../../operator/build/connect/build-connect";
import { checkJobNamespace } from "./check-platform";

/**
 * Returns the spec with its defaults. Throws InvalidInput if the application could not run, or if Pulumi would run it
 * twice or wait for it forever.
 */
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
    const remedy = "would delete the finished application, and the next `pulumi up` would run it again: remove it";
    refuse("spec.timeToLiveSeconds", spec.timeToLiveSeconds, remedy);
  }
  if (wait && (spec.suspend || spec.restartPolicy?.type === "Always")) {
    refuse("wait", wait, "waits for an application that is suspended or always restarts: remove it");
  }
  return parseSpec(typed);
}

/** Returns the Connect server's URL. Throws InvalidInput if the server could not run. */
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
