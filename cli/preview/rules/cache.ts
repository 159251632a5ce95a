// Where jobs get their packages from, and the cache that keeps those and fast start's archives.
import type { FastStartSettings } from "../../../operator/api/install/fast-start";
import type { PackageSources } from "../../../operator/api/install/packages";
import { isTree } from "../../../operator/api/tree";
import { diffFields } from "../plan/field-diff";
import { code, listed } from "../text/markdown";
import { onSetting, onSettings } from "./rule";

const isLimit = (key: string): boolean => /(^|\.)max/.test(key);

function describeCache(to: FastStartSettings, from: FastStartSettings): string[] {
  // A whole group of settings is new only in an upgrade, and then has its defaults.
  const changes = diffFields(from, to).filter(({ after }) => !isTree(after));
  const keys = changes.map(({ path }) => path.join("."));
  return [...Map.groupBy(keys, isLimit)].map(([areLimits, group]) =>
    areLimits
      ? `Changes ${listed(group)} of the cache. A job whose entry has gone starts more slowly, and makes it again.`
      : `Changes ${listed(group)} for the cache's new volumes. Those that exist stay as they are.`,
  );
}

export const fastStart = onSettings(({ before: { fastStart: from }, after: { fastStart: to } }) => {
  if (to && from) return describeCache(to, from);
  if (to) return "Turns fast start on: the operator runs Jobs and claims volumes for its cache in the job namespaces.";
  return (
    from &&
    "Turns fast start off, so jobs start more slowly and install their packages each time. " +
      "The cache's volumes stay, and are no longer pruned: docs/fast-start.md says how to delete them."
  );
});

export const packages = onSetting<PackageSources>("packages", (to = {}, from = {}) => [
  to.index !== from.index &&
    `Jobs get Python packages from ${code(to.index ?? "their image's index, or PyPI")} at their next start.`,
  to.mavenMirror !== from.mavenMirror &&
    `Jobs get Maven packages from ${code(to.mavenMirror ?? "Maven Central")} at their next start.`,
  to.ca !== from.ca && "Jobs trust other certificates when they fetch packages.",
  to.secret !== from.secret &&
    (to.secret
      ? `Jobs fetch packages with the Secret ${code(to.secret)}, which every job namespace must have.`
      : "Jobs fetch packages without credentials."),
]);
