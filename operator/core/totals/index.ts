export { attemptsOf, type AttemptUsage } from "./attempts";
export { addMonths, dayOf, lastDayOf, monthOf, MONTHS_KEPT, oldestKeptMonth } from "./calendar";
export { CHECKPOINT_KEPT_MS, Checkpoints } from "./checkpoints";
export { monthsOf, parsePeriod, whyIncomplete, type Period } from "./period";
export { planTotals, type NamedUsage } from "./plan";
export { DIMENSIONS, Report, sumsOf, type Amounts, type Dimension, type ReportRow } from "./report";
