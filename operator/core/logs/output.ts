// Separates what a program wrote from Spark's logging, which shares its log.
import { JVM_EXCEPTION, JVM_FRAME } from "./exception";

/** Matches a line of logging, plain or structured. Such a line can interrupt a traceback. */
const LOGGED = /^(\d{2,4}[-/]\d\d[-/]\d\d[ T]\d\d:|\{"ts":)/;
/** Spark's own layouts, unlike the one that Python's `logging` has for a time. */
const LOGGED_BY_SPARK = /^(\d\d\/\d\d\/\d\d |\{"ts":)/;
const JVM_CAUSE = /^\s*(Caused by|Suppressed): /;
/** This exception says only that the Python program exited. */
const PYTHON_EXIT = /^Exception in thread "main" \S{0,64}SparkUserAppException/;
/** What the image's entry point, the JVM and spark-submit print at each start. */
const START_UP = [
  /^(\+{1,4} |Fast start: |Picked up \w{1,32}: |NOTE: Picked up |\[[\d.]{1,16}s\]\[warning\]|OpenJDK .{1,32} warning: )/,
  /^WARNING: (Using incubator|An illegal refl|Illegal refl|Please consider rep|Use --illegal|All illegal|package sun\.)/,
  /^(Using Spark's default log4j|Setting (default|Spark) log level|To adjust logging level|Files {1,2}\S{1,2048} from )/,
  /^(\[Stage \d|log4j:WARN |SLF4J[:(])/,
];
/** What Python and Py4J print along the way, and after an uncaught exception too. */
const PYTHON_CHATTER =
  /^((DEBUG|INFO):|\S{1,512}:\d{1,9}: \w{0,64}Warning: |ResourceWarning: )|Closing down clientserver/;
const NOT_OWN = [LOGGED, PYTHON_CHATTER, ...START_UP];
/** Python prints this before the traceback of another thread or of a finaliser, which ends no program. */
const SIDE_EXCEPTION = /^Exception (in thread [^"]|ignored )/;
/** The last line of Ivy's report, and the first of a SparkContext. */
const SET_UP = /^\t\d+ artifacts copied, \d+ already retrieved|SparkContext\W{1,16}Running Spark version/;
const JOB_START = /DAGScheduler: Got job \d/;
const JOB_END = /DAGScheduler: Job \d+ (finished|failed)/;
const SHUTDOWN = "Invoking stop() from shutdown hook";
const ERROR_LEVEL = /\b(ERROR|FATAL|CRITICAL)\b/;
/**
 * Spark logs these when it fails to clean up, or gets an executor's message while it stops. Neither ends a program. They
 * are known by their class, because nothing in a log at the level WARN shows that the stop has begun.
 */
const BACKGROUND_ERROR =
  /ERROR (Utils: Uncaught exception in thread|(Transport\w{1,32}|Inbox|Dispatcher|AsyncEventQueue|ContextCleaner|ShutdownHookManager): )/;
const MAX_TEXT_LINES = 5;

export interface Output {
  /** Every line of the log. A position is an index into these. */
  readonly all: readonly string[];
  /** The lines that the program wrote. */
  readonly own: readonly string[];
  /** The position of each of `own`. */
  readonly positions: readonly number[];
  /** The last position at which the program is known to have gone on with its work, or -1. */
  readonly wentOnAt: number;
  /** The position at which Spark began to shut down, or the log's length. */
  readonly shutdownAt: number;
}

export function splitOutput(log: string): Output {
  const all = log.split("\n");
  const positions = ownPositions(all);
  const shutdown = all.findLastIndex((line) => line.includes(SHUTDOWN));
  const shutdownAt = shutdown < 0 ? all.length : shutdown;
  const working = all.slice(0, shutdownAt);
  // Only a whole job counts, because one that another thread began may end after the program has.
  const lastEnd = working.findLastIndex((line) => JOB_END.test(line));
  const wentOnAt = working.findLastIndex((line, at) => SET_UP.test(line) || (at < lastEnd && JOB_START.test(line)));
  return { all, own: positions.map((at) => all[at]!), positions, wentOnAt, shutdownAt };
}

/** Leaves out logging with its stack traces. One that is logged at shutdown would pass for the error's cause. */
function ownPositions(lines: readonly string[]): number[] {
  let isLoggedTrace = false;
  const side = sideTraces(lines);
  return lines.flatMap((line, at) => {
    const continuesTrace = isLoggedTrace && (JVM_FRAME.test(line) || JVM_CAUSE.test(line));
    isLoggedTrace = continuesTrace || PYTHON_EXIT.test(line) || startsLoggedTrace(lines, at);
    return isLoggedTrace || side[at] || NOT_OWN.some((form) => form.test(line)) ? [] : at;
  });
}

/** Returns for each line whether it belongs to a traceback that ends no program, up to the line of its exception. */
function sideTraces(lines: readonly string[]): boolean[] {
  let isOpen = false;
  return lines.map((line) => {
    const wasOpen = isOpen;
    isOpen = SIDE_EXCEPTION.test(line) || (isOpen && /^(\s|Traceback )/.test(line));
    return wasOpen || isOpen;
  });
}

function startsLoggedTrace(lines: readonly string[], at: number): boolean {
  return LOGGED.test(lines[at - 1] ?? "") && JVM_EXCEPTION.test(lines[at]!) && JVM_FRAME.test(lines[at + 1] ?? "");
}

/** Returns whether Python's `logging` wrote the line before this position, as it does before a traceback. */
export function followsLogEntry({ all }: Output, position: number): boolean {
  const line = all[position - 1] ?? "";
  return /\b(DEBUG|INFO|WARNING|ERROR|CRITICAL)\b/.test(line) && !LOGGED_BY_SPARK.test(line);
}

export interface Excerpt {
  readonly position: number;
  readonly lines: readonly string[];
}

/** Returns the program's last line that is not indented, with the indented ones after it. */
export function findLastText({ own, positions }: Output): Excerpt | undefined {
  const start = own.findLastIndex((line) => /^\S/.test(line));
  const lines = own.slice(start).filter((line) => line.trim() && !JVM_FRAME.test(line));
  return start < 0 ? undefined : { position: positions[start]!, lines: lines.slice(0, MAX_TEXT_LINES) };
}

/** Returns the last line that was logged as an error. One from the shutdown counts as earlier than anything else. */
export function findLoggedError({ all, wentOnAt, shutdownAt }: Output): Excerpt | undefined {
  const isError = (line: string): boolean =>
    LOGGED.test(line) && ERROR_LEVEL.test(line) && !BACKGROUND_ERROR.test(line);
  const position = all.slice(0, shutdownAt).findLastIndex(isError);
  const line = all[position] ?? all.findLast(isError);
  if (line === undefined) return undefined;
  const text = line.slice(line.search(ERROR_LEVEL)).replace(/^\w+\W*/, "");
  return { position: position < 0 ? wentOnAt : position, lines: [text] };
}
