// The operator builds a job's pods for its `sparkVersion`, whatever the image holds.
import { describeProblem, problem } from "../../operator/api/problem";
import { defaultsIn } from "../../operator/core/application";
import { WARNING_PREFIX } from "../config/parse-stack-config";
import type { PlatformConfig } from "../config/platform-schema";
import { applicationDefaultsOf, writtenDefaults } from "../config/teams";

/** Another image's tag may be the version of its own program, so the name or the tag must say Spark. */
const SPARK_TAG = /(?:spark[^/:]*:v?|:[^/]*spark[-_]?)(([34]\.\d+)\.\d+)[^/]*$/;

function mismatch(key: string, { image = "", sparkVersion }: { image?: string; sparkVersion?: string } = {}): string[] {
  const [, version, minor] = SPARK_TAG.exec(image) ?? [];
  const given = sparkVersion?.replace(/^v/, "").split(".").slice(0, 2).join(".");
  if (!minor || !given || `${minor}.`.startsWith(`${given}.`)) return [];
  const message = `is not the version of the image ${image}, so jobs get the properties and pods of another Spark: set it to ${version}`;
  return [WARNING_PREFIX + describeProblem(problem(`${key}.sparkVersion`, sparkVersion, message))];
}

/** Warns of each layer of defaults whose image is tagged with another minor version of Spark than it states. */
export function imageVersionWarnings(config: Pick<PlatformConfig, "applicationDefaults" | "teams">): string[] {
  const applicationDefaults = applicationDefaultsOf(config);
  const inNamespaces = Object.keys(applicationDefaults?.namespaces ?? {}).flatMap((namespace) => {
    const { key, defaults } = writtenDefaults(config, namespace);
    return (defaults?.image ?? defaults?.sparkVersion)
      ? mismatch(key, defaultsIn(namespace, { applicationDefaults }))
      : [];
  });
  return [...mismatch("applicationDefaults.all", applicationDefaults?.all), ...inNamespaces];
}
