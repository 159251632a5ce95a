import { toTimestamp } from "../api/condition";
import { contentHash } from "../api/content-hash";
import { InvalidInput } from "../api/invalid-input";
import type { StoredApplication } from "../api/spark-application/kind";
import { checkApplicationName, parseSpec, runHash } from "../api/spark-application/parse";
import type { ApplicationStatus } from "../api/spark-application/status";
import { isRefusal } from "../kubernetes/api-error";
import type { Runtime } from "../runtime/cache";
import { buildSubmission } from "../submission/build-submission";
import { invalidating } from "./decide";
import { launch } from "./launch";
import { inState } from "./run-progress";
import { checkRunnable } from "./runnable";
import { withSparkConfigMap } from "./spark-config-map";
import { submissionIdOf } from "./submission-id";

export interface Attempt {
  readonly status: ApplicationStatus;
  readonly warnings: readonly string[];
}

/** Begins an application's next run. */
export class Submitter {
  constructor(
    private readonly runtime: Runtime,
    private readonly masterUrl: string,
  ) {}

  /** A refusal uses up an attempt. Any other failure throws, and the same attempt is taken up again. */
  async submit(application: StoredApplication): Promise<Attempt> {
    const attempt = this.nextAttempt(application);
    try {
      const spec = parseSpec(application.spec);
      attempt.specHash = runHash(spec);
      return await this.start({ ...application, spec }, attempt);
    } catch (error) {
      if (!(error instanceof InvalidInput || isRefusal(error))) throw error;
      const failed = {
        ...attempt,
        specHash: attempt.specHash ?? contentHash(application.spec),
        consecutiveFailures: (attempt.consecutiveFailures ?? 0) + 1,
      };
      return { status: inState(failed, "SUBMISSION_FAILED", error.message), warnings: [] };
    }
  }

  private nextAttempt({ metadata, status = {} }: StoredApplication): ApplicationStatus {
    const { runNumber = 0, submissionAttempts = 0, executionAttempts, consecutiveFailures } = status;
    return {
      runNumber: runNumber + 1,
      submissionID: submissionIdOf(metadata.uid, runNumber + 1),
      submissionAttempts: submissionAttempts + 1,
      lastSubmissionAttemptTime: toTimestamp(this.runtime.now()),
      executionAttempts,
      consecutiveFailures,
    };
  }

  private async start(application: StoredApplication, attempt: ApplicationStatus): Promise<Attempt> {
    const { client, now } = this.runtime;
    const { submissionID: submissionId, specHash } = attempt as Required<ApplicationStatus>;
    checkApplicationName(application.metadata.name);
    checkRunnable(application);
    const configured = await withSparkConfigMap(client, application);
    const submission = buildSubmission({ ...configured, submissionId, submitTime: now(), masterUrl: this.masterUrl });
    const result = await launch(client, { application: application.metadata, submission, submissionId, specHash });
    if (result === "superseded") return { status: invalidating(attempt, specHash), warnings: [] };
    const submitted = {
      ...attempt,
      executionAttempts: (attempt.executionAttempts ?? 0) + 1,
      sparkApplicationId: submission.sparkApplicationId,
      driverInfo: { podName: submission.pod.metadata!.name },
    };
    return { status: inState(submitted, "SUBMITTED"), warnings: submission.warnings };
  }
}
