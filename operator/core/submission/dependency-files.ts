// What the installer of a run's dependencies is asked to install.
import type { V1ConfigMap } from "@kubernetes/client-node";
import type { PackageSources } from "../../api/install/packages";
import { formatProperties } from "../../api/java-properties";
import { hasLiteralCredential } from "../../api/requirement-credentials";
import {
  CA_FILE,
  indexOf,
  MAVEN_FILE,
  parseRequirements,
  placeOf,
  REQUIREMENTS_FILE,
  SCRIPTS,
  type Requirement,
} from "../dependencies";
import { sparkIsAtLeast } from "../pods";
import { redactUri } from "./check-uri";
import { ROLES, type Context } from "./context";
import { resolveImage } from "./image";
import { DEFAULT_IVY_HOME, MAVEN_KEYS } from "./program";
import { hasExecutorPods } from "./single-pod";

export const IVY_HOME = "spark.jars.ivy";
/** The start of the keys under which the driver's ConfigMap holds the installer's files. */
const STORED_PREFIX = "dependencies.";

const FIELD = "spec.deps.requirements";
/** The usual slips in a line, which a schedule would otherwise meet only at its first tick. */
const LACKS_OPERATOR = /^\w[\w.-]*(\[[^\]]*\])?(\s*=[^=]|\s+\d[\d.]*$)/;
const MAX_NAMES_SHOWN = 5;

/** Returns whether the stack has a say in how Maven packages are fetched. */
export function changesMaven({ mavenMirror, ca }: PackageSources): boolean {
  return (mavenMirror ?? ca) !== undefined;
}

/** Returns the installer's scripts and their inputs by name, or undefined if there is nothing for it to do. */
export function installerFiles(
  context: Context,
  sources: PackageSources,
  hasCache: boolean,
): Record<string, string> | undefined {
  const requirements = parseRequirements(context.application.spec.deps?.requirements);
  checkRequirements(context, requirements);
  const maven = hasCache || changesMaven(sources) ? mavenProperties(context, sources) : undefined;
  if (requirements.length === 0 && !maven) return undefined;
  return {
    ...SCRIPTS,
    ...(requirements.length > 0 && { [REQUIREMENTS_FILE]: requirements.map(({ line }) => `${line}\n`).join("") }),
    ...(maven && { [MAVEN_FILE]: maven }),
    ...(sources.ca && { [CA_FILE]: sources.ca }),
  };
}

export const storedKey = (name: string): string => STORED_PREFIX + name;

export function storedFiles(files: Record<string, string>): Record<string, string> {
  return Object.fromEntries(Object.entries(files).map(([name, text]) => [storedKey(name), text]));
}

/** Reads back the installer's files from a driver's ConfigMap. */
export function installerFilesIn({ data = {} }: Pick<V1ConfigMap, "data">): Record<string, string> {
  const stored = Object.entries(data).filter(([key]) => key.startsWith(STORED_PREFIX));
  return Object.fromEntries(stored.map(([key, text]) => [key.slice(STORED_PREFIX.length), text]));
}

function checkRequirements(context: Context, requirements: readonly Requirement[]): void {
  const { application, findings } = context;
  if (requirements.length === 0) return;
  for (const requirement of requirements) checkRequirement(context, requirement);
  if (!hasExecutorPods(application.spec)) return;
  if (!sparkIsAtLeast(application.spec, 3, 1))
    findings.refuse(FIELD, undefined, "needs Spark 3.1 to reach the executors: use a later Spark, or spec.singlePod");
  const [driver, executor] = ROLES.map((role) => resolveImage(context, role).image);
  if (driver !== executor)
    findings.warn(
      FIELD,
      undefined,
      "is installed for the driver's image, and may not suit the executors': use one image",
    );
}

function checkRequirement({ application, findings }: Context, requirement: Requirement): void {
  const { line, location = "" } = requirement;
  if (hasLiteralCredential(line)) {
    const remedy =
      "write ${NAME} in its place and give the driver that variable from a Secret, or use the stack's packages";
    findings.refuse(FIELD, redactUri(location), `has a credential in the clear: ${remedy}`);
  } else if (!location && LACKS_OPERATOR.test(line)) {
    findings.refuse(FIELD, line, "has no valid comparison before its version: write one such as == or >=");
  } else if (placeOf(requirement) === "code" && !application.spec.codeConfigMap) {
    findings.refuse(FIELD, line, "has a relative path, but the job has no code: send the code, or write a URL");
  }
}

/** Returns undefined if the job has no packages, or has set up Ivy in a way that only the driver's JVM can follow. */
function mavenProperties(context: Context, sources: PackageSources): string | undefined {
  const { conf, findings } = context;
  if (conf.list(MAVEN_KEYS.packages).length === 0) return undefined;
  if (!hasOwnIvy(context))
    return formatProperties(Object.values(MAVEN_KEYS).map((key) => [key, conf.list(key).join(",")]));
  if (sources.mavenMirror && (sources.ca ?? sources.secret) && !conf.has("spark.jars.ivySettings")) {
    const remedy = `is resolved without the CA and the Secret of the stack's packages, as the job sets up Ivy itself: remove ${IVY_HOME}, -Divy.home and any password in a repository`;
    findings.warn(conf.originOf(MAVEN_KEYS.packages), undefined, remedy);
  }
  return undefined;
}

function hasOwnIvy({ application: { spec }, conf }: Context): boolean {
  const others = conf.entries().filter(([key]) => key !== IVY_HOME);
  return (
    conf.get(IVY_HOME) !== DEFAULT_IVY_HOME ||
    others.some(([key, value]) => key === "spark.jars.ivySettings" || value.includes(DEFAULT_IVY_HOME)) ||
    Object.keys(spec.sparkConfFrom ?? {}).some((key) => key.startsWith("spark.jars.")) ||
    conf.list(MAVEN_KEYS.repositories).some((url) => url !== redactUri(url))
  );
}

/** Says what the installer fetches with these of its files, and from where. */
export function describeRequested(context: Context, files: readonly string[], sources: PackageSources): string {
  const requirements = parseRequirements(context.application.spec.deps?.requirements);
  const names = requirements.flatMap(({ name }) => name ?? []);
  const index = redactUri(indexOf(requirements) ?? sources.index ?? "pip's default index");
  const artifacts = context.conf.list(MAVEN_KEYS.packages).map((each) => each.split(/[:/]/)[1]!);
  return [
    ...(files.includes(REQUIREMENTS_FILE) ? [`${listed(names) || "the requirements"} from ${index}`] : []),
    ...(files.includes(MAVEN_FILE) ? [`${listed(artifacts)} from ${sources.mavenMirror ?? "Maven"}`] : []),
  ].join(", and ");
}

function listed(names: readonly string[]): string {
  const more = names.length - MAX_NAMES_SHOWN;
  return names.slice(0, MAX_NAMES_SHOWN).join(", ") + (more > 0 ? ` and ${more} more` : "");
}
