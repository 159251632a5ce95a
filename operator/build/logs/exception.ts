// Finds the error that ended a driver in the tail of its log.

const MAX_LINE_LENGTH = 4096;
const MAX_FURTHER_LINES = 4;

/** Matches a line of Spark's own logging, plain or structured. Such a line can interrupt a traceback. */
const LOGGED = /^(\d{2,4}[-/]\d\d[-/]\d\d[ T]\d\d:|\{"ts":)/;
const PYTHON = /^Traceback \(most recent call last\):/;
const JVM = /^Exception in thread "main" /;
const R = /^Error( in .*)? ?: /;
const FRAME = /^\s+(at |\.\.\. \d+ more)/;

/** Returns the last exception with its message and any JVM root cause, or else the last line logged as ERROR. */
export function findException(log: string): string | undefined {
  const lines = log.split(/\r?\n/).filter(({ length }) => length <= MAX_LINE_LENGTH);
  const own = lines.filter((line) => !LOGGED.test(line));
  // Skip SparkUserAppException, which says only that the Python program exited.
  const start = own.findLastIndex(
    (line) => PYTHON.test(line) || R.test(line) || (JVM.test(line) && !line.includes("SparkUserAppException")),
  );
  if (start < 0)
    return lines.findLast((line) => LOGGED.test(line) && /\bERROR\b/.test(line))?.replace(/^.*?\bERROR\b\W*/, "");
  const isPython = PYTHON.test(own[start]!);
  const report = isPython ? dropFrames(own.slice(start + 1)) : own.slice(start);
  const end = report.findIndex(
    (line, index) => index > 0 && (FRAME.test(line) || line.trim() === "" || JVM.test(line)),
  );
  const message = report.slice(0, end < 0 ? undefined : end).slice(0, 1 + MAX_FURTHER_LINES);
  const hasFrames = FRAME.test(report[end] ?? "");
  const cause = hasFrames ? report.findLast((line) => line.startsWith("Caused by: ")) : undefined;
  return [...message, cause].filter(Boolean).join("\n").replace(JVM, "") || undefined;
}

/**
 * Returns the class of an exception that `findException` found. A line that does not start with a class's conventional
 * name has no type, because its first word could be anything that the program printed.
 */
export function exceptionType(exception: string): string | undefined {
  const type = /^[A-Za-z_][\w.$]{0,255}(?=:|\n|$| in )/.exec(exception)?.[0];
  return type && /(Error|Exception|Throwable|Exit|Interrupt)$/.test(type) ? type : undefined;
}

function dropFrames(traceback: string[]): string[] {
  const first = traceback.findIndex((line) => /^\S/.test(line));
  return first < 0 ? [] : traceback.slice(first);
}

/** Returns advice on which setting to raise, if the exception is an out-of-memory error. */
export function memoryAdvice(exception: string): string | undefined {
  const isOfExecutor = /Lost task|ExecutorLostFailure/.test(exception);
  if (isOfExecutor && /OOMKilled|exit code 137/.test(exception)) return "raise spec.executor.memoryOverhead";
  return /OutOfMemoryError/.test(exception) ? `raise spec.${isOfExecutor ? "executor" : "driver"}.memory` : undefined;
}
