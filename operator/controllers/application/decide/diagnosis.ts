import { MAX_MESSAGE_LENGTH } from "../../../api/condition";
import type { StoredApplication } from "../../../api/spark-application/kind";
import type { ApplicationSpec } from "../../../api/spark-application/spec";
import { stateOf, type ApplicationStatus } from "../../../api/spark-application/status";
import type { Runtime } from "../../../runtime/cache";
import { errorFields } from "../../../runtime/error-fields";
import { keyOf } from "../../../runtime/keys";
import { hasOpenedEventLog, readFailure, redactLastLines } from "../observe/driver-log";
import type { TrackedPod } from "../observe/pod-ledger";
import { inState, type Run } from "./run-progress";

const MAX_FAILED_EXECUTORS = 3;

/** Adds the executors that have just failed to the status, because Spark deletes their pods within seconds. */
export async function withFailedExecutors(
  { client }: Runtime,
  status: ApplicationStatus,
  spec: ApplicationSpec,
  { driver, executors }: Run,
): Promise<ApplicationStatus> {
  const { failedExecutors: known = [] } = status;
  const failed = executors
    .filter(
      ({ executorState, metadata }) =>
        executorState === "FAILED" && !known.some(({ podName }) => podName === metadata.name),
    )
    .slice(0, MAX_FAILED_EXECUTORS - known.length);
  if (failed.length === 0) return status;
  const texts = failed.map(({ ending }) => ending!.lastLines ?? "");
  const redacted = driver && texts.some(Boolean) ? await redactLastLines(client, driver, spec, texts) : [];
  const added = failed.map(({ metadata, ending }, index) => ({
    podName: metadata.name,
    exitCode: ending!.exitCode,
    message: ending!.message.slice(0, MAX_MESSAGE_LENGTH),
    lastLines: texts[index] ? redacted[index] : undefined,
  }));
  return { ...status, failedExecutors: [...known, ...added] };
}

/**
 * Completes the status of a run that has just ended. It puts the program's error first in the message, and removes
 * `historyUrl` unless there is a sign of a SparkContext, without which the history server has no page for the run.
 */
export async function withDiagnosis(
  { client, log }: Runtime,
  status: ApplicationStatus,
  { metadata, spec }: StoredApplication,
  driver?: TrackedPod,
): Promise<ApplicationStatus> {
  const fromLog = async <Finding>(read: (pod: TrackedPod) => Promise<Finding>): Promise<Finding | void> => {
    if (!driver?.isScheduled || driver.isGone) return;
    return read(driver).catch((failure: unknown) =>
      log.info({ application: keyOf(metadata), ...errorFields(failure) }, "could not read the driver's log"),
    );
  };
  const hadExecutors = Object.keys(status.executorState ?? {}).length > 0;
  const hasPage = status.historyUrl && (hadExecutors || (await fromLog((pod) => hasOpenedEventLog(client, pod))));
  const linked = hasPage ? status : { ...status, historyUrl: undefined };
  const error = status.failureCause === "Program" && (await fromLog((pod) => readFailure(client, pod, spec)));
  if (!error) return linked;
  const message = `${error.message}; ${status.applicationState!.errorMessage}`;
  return inState({ ...linked, failureCause: error.cause }, stateOf(status), message);
}
