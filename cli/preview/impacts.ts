import { changesOf } from "./plan/changes";
import type { Preview } from "./plan/pulumi-cli";
import { keptSettings, settingsIn, statesAfter } from "./plan/states";
import { KEY_RULES } from "./rules/keys";
import type { Counts, Impact } from "./rules/rule";

/** Describes what the next `up` means for the people who run Spark, with each sentence once. */
export function impactsOf(preview: Preview, counts: Counts = {}, now = Date.now()): Impact[] {
  const settings = statesAfter(preview).flatMap(settingsIn);
  const plan = { ...counts, preview, changes: changesOf(preview), kept: keptSettings(preview), settings, now };
  const impacts = [...new Set(Object.values(KEY_RULES).flat())].flatMap((rule) => rule(plan));
  return [...new Map(impacts.map((impact) => [impact.text, impact])).values()];
}
