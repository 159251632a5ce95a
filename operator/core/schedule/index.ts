export { backfillStep, buildBackfillRun, MAX_BACKFILL_TICKS, ticksIn, type BackfillStep } from "./backfill";
export { checkSchedule, inTemplate } from "./check";
export { awaitsEnd, historyOfTick, recall, storedMemory, withEnd, withUnknown } from "./memory";
export { buildRun, isRunName, NAME_TAKEN, ownerReferenceTo, runName, tickOf, type RunTrigger } from "./runs";
export { inZone, lastTickUntil, parseTimetable, type Timetable } from "./timetable";
