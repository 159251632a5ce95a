import { stateOf, type ApplicationState, type ApplicationStatus } from "../../api/spark-application/status";
import { warning, type Event } from "../../runtime/event-recorder";
import { EXPOSED, reasonFor } from "./conditions";

/** Without a limit, the events of thousands of executors would bury the application's own events. */
const MAX_EXECUTOR_EVENTS = 20;

const STATE_EVENTS: Partial<Record<ApplicationState, [Event["type"], reason: string, text: string]>> = {
  SUBMITTED: ["Normal", "SparkApplicationSubmitted", "The driver was created"],
  RUNNING: ["Normal", "SparkDriverRunning", "The driver is running"],
  UNKNOWN: ["Warning", "SparkDriverUnknown", "The driver's state is unknown"],
  SUCCEEDING: ["Normal", "SparkDriverCompleted", "The driver has completed"],
  FAILING: ["Warning", "SparkDriverFailed", "The run failed"],
  COMPLETED: ["Normal", "SparkApplicationCompleted", "The application has completed"],
  FAILED: ["Warning", "SparkApplicationFailed", "The application failed"],
  SUBMISSION_FAILED: ["Warning", "SparkApplicationSubmissionFailed", "No driver could be created"],
  PENDING_RERUN: ["Warning", "SparkApplicationPendingRerun", "The application will run again"],
  SUSPENDING: ["Warning", "SparkApplicationSuspending", "The application is being suspended"],
  SUSPENDED: ["Warning", "SparkApplicationSuspended", "The application is suspended"],
  RESUMING: ["Warning", "SparkApplicationResuming", "The application is being resumed"],
};

/** Returns the events to record for a change of status. */
export function eventsFor(before: ApplicationStatus, after: ApplicationStatus): Event[] {
  const added: Event = { type: "Normal", reason: "SparkApplicationAdded", message: "The application was added" };
  return [
    // As in Kubeflow, an application that is submitted immediately gets no Added event.
    ...(stateOf(before) === "" && stateOf(after) !== "SUBMITTED" ? [added] : []),
    ...stateEvents(before, after),
    ...exposureEvents(before, after),
    ...executorEvents(before, after).slice(0, MAX_EXECUTOR_EVENTS),
  ];
}

function stateEvents(before: ApplicationStatus, after: ApplicationStatus): Event[] {
  const { state, errorMessage } = after.applicationState!;
  if (state === stateOf(before)) {
    const isNewlyBlocked = errorMessage && !before.applicationState!.errorMessage;
    const reason = state === "SUBMITTED" ? "SparkDriverPending" : "SparkExecutorPending";
    return isNewlyBlocked ? [{ type: "Normal", reason, message: errorMessage }] : [];
  }
  if (!STATE_EVENTS[state]) return [];
  const [type, reason, text] = STATE_EVENTS[state];
  return [{ type, reason, message: errorMessage ? `${text}: ${errorMessage}` : text }];
}

function exposureEvents(before: ApplicationStatus, after: ApplicationStatus): Event[] {
  const [earlier, problem] = [before, after].map(
    ({ conditions }) => conditions?.find(({ type }) => type === EXPOSED)?.message,
  );
  return problem && problem !== earlier ? [warning("SparkApplicationExposureFailed", problem)] : [];
}

function executorEvents(before: ApplicationStatus, after: ApplicationStatus): Event[] {
  return Object.entries(after.executorState ?? {})
    .filter(([name, state]) => before.executorState?.[name] !== state)
    .map(([name, state]) => ({
      type: state === "FAILED" || state === "UNKNOWN" ? "Warning" : "Normal",
      isMinor: true,
      reason: `SparkExecutor${reasonFor(state)}`,
      message: `Executor ${name}: ${state.toLowerCase()}`,
    }));
}
