// Which attempts need a SparkRun, and what it says.
import type { Prefixed } from "../../../api/group-prefix";
import { labelsOf } from "../../../api/labels";
import type { StoredApplication } from "../../../api/spark-application/kind";
import type { ApplicationStatus } from "../../../api/spark-application/status";
import { buildRecord, type RunRecord } from "../../../core/runs";
import { sparkApplicationId } from "../../../core/submission";
import { followRun } from "./active-run";
import type { Observation } from "./observation";
import type { TrackedPod } from "./pods";
import { endingOfRun } from "./run-progress";
import { awaitsRun, hasActiveRun, inState, isStoppingRun, nextSubmissionId } from "./states";
import { withUsage } from "./usage";

/** Returns whether the attempt in the status is still to get its record. */
export function isAttemptOpen(status: ApplicationStatus): boolean {
  return hasActiveRun(status) || Boolean(status.isRecordDue);
}

/** Returns the record that the status asks for. That of a stopped run waits, as its driver may yet end by itself. */
export function dueRecord(observation: Observation): RunRecord | undefined {
  const { status, driver } = observation;
  const mayStillEnd = isStoppingRun(status) && driver && !driver.ending && !driver.isGone;
  return status.isRecordDue && !mayStillEnd ? recordOf(observation) : undefined;
}

/** Returns the status with the attempt's final usage, and with its driver's own result if the status lacks that. */
export function finalStatus(observation: Observation): ApplicationStatus {
  const ended = endingOfRun(observation) ? followRun(observation).status : observation.status;
  return hasActiveRun(observation.status) ? withUsage(observation, ended) : ended;
}

/** Builds the record of the attempt in the status. */
export function recordOf(observation: Observation): RunRecord {
  const { groupPrefix, metadata, spec, logs, now } = observation;
  return buildRecord({ groupPrefix, metadata, spec, status: finalStatus(observation) }, now, logs?.tail);
}

/** Returns whether the application's status counts the driver, or is about to. */
export function isFollowedBy({ metadata, status = {} }: StoredApplication, { submissionId }: TrackedPod): boolean {
  return (
    submissionId === status.submissionID || (awaitsRun(status) && submissionId === nextSubmissionId(metadata, status))
  );
}

/** Returns as much of an application as its driver's pod tells, for a run that nothing else is left of. */
export function applicationOf(driver: TrackedPod, install: Prefixed): StoredApplication {
  const { metadata, applicationName, applicationUid, scheduleName, submissionId, image } = driver;
  const labels = scheduleName ? { [labelsOf(install).scheduleName]: scheduleName } : undefined;
  const status = {
    submissionID: submissionId,
    sparkApplicationId: sparkApplicationId(submissionId!),
    lastSubmissionAttemptTime: metadata.creationTimestamp,
    driverInfo: { podName: metadata.name },
    image,
  };
  return {
    groupPrefix: install.groupPrefix,
    metadata: { namespace: metadata.namespace, name: applicationName!, uid: applicationUid!, labels },
    spec: { mainApplicationFile: "", driver: {}, executor: {} },
    status: inState(status, "SUBMITTED"),
  };
}
