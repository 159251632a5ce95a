// Previews as Pulumi gives them, from each resource's inputs.
import { changesOf } from "../../../cli/preview/plan/changes";
import { impactsOf } from "../../../cli/preview/impacts";
import type { Counts } from "../../../cli/preview/rules/rule";
import { settingsFor } from "../../support/config";

export interface Resource {
  kind: string;
  before?: object;
  /** Default: as before. */
  live?: object | null;
  after?: object;
  retainOnDelete?: boolean;
  diffReasons?: string[];
}

export function previewOf(resources: Resource[]) {
  const entries = resources.map(({ kind, before, live = before, after, retainOnDelete, diffReasons }, index) => {
    const state = (inputs: any) =>
      inputs && {
        urn: `urn::r${index}`,
        type: kind.includes(":") ? kind : `a:b:${kind}`,
        custom: true,
        retainOnDelete,
        inputs: JSON.parse(JSON.stringify(inputs)),
      };
    const op = !after ? "delete" : live ? "update" : "create";
    return {
      stored: state(before),
      step: { op, urn: `urn::r${index}`, oldState: state(live) ?? undefined, newState: state(after), diffReasons },
    };
  });
  return {
    stored: entries.flatMap(({ stored }) => stored ?? []),
    steps: entries.map(({ step }) => step),
    unchanged: 9,
  };
}

export function result(resources: Resource[], counts: Counts = {}) {
  const preview = previewOf(resources);
  const impacts = impactsOf(preview, { applications: 12, ...counts });
  return { stack: "prod", changes: changesOf(preview), impacts, unchanged: 9 };
}

export const textsOf = (resources: Resource[], counts?: Counts) =>
  result(resources, counts).impacts.map(({ text }) => text);

export const install = (config: object) => ({ data: { "settings.json": JSON.stringify(settingsFor(config)) } });

/** The change of the operator's settings from one stack config to another. */
export const reconfigured = (from: object, to: object) => ({
  kind: "ConfigMap",
  before: install(from),
  after: install(to),
});
