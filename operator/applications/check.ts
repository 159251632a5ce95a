import { InvalidInput, orInvalid } from "../api/invalid-input";
import type { ObjectMeta } from "../api/kinds";
import { parseSpec } from "../api/spark-application/parse";
import type { OperatorSettings } from "../settings";
import { buildSubmission } from "../submission/build-submission";
import { routeWarnings } from "../ui/job-routes";
import { checkRunnable } from "./runnable";

const TRIAL_ID = "00000000-0000-4000-8000-000000000000";

/** Builds a trial submission, so that whatever it would refuse is refused at once. Gives its warnings. */
export function checkApplication(
  metadata: ObjectMeta & { name: string; namespace: string },
  spec: unknown,
  settings: Pick<OperatorSettings, "ui">,
): string[] {
  const application = { metadata: { ...metadata, uid: TRIAL_ID }, spec: parseSpec(spec) };
  const trial = { application, submissionId: TRIAL_ID, submitTime: new Date(0), masterUrl: "https://kubernetes" };
  const warnings = [
    ...buildSubmission(trial).warnings,
    ...routeWarnings({ ...application, submissionId: TRIAL_ID }, settings.ui),
  ];
  const obstacle = orInvalid(() => checkRunnable(application));
  return obstacle instanceof InvalidInput ? [...warnings, `the submission will fail: ${obstacle.message}`] : warnings;
}
