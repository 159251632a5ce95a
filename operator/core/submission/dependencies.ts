// Has an init container install the driver's dependencies, and Spark send the Python packages to the executors.
import type { V1Container, V1Pod } from "@kubernetes/client-node";
import type { PackageSources } from "../../api/install/packages";
import { cacheStatus, type CacheStatus, type DependenciesStatus } from "../../api/spark-application/dependencies";
import { ENTRY_VOLUMES, mountLabel, type CacheOffer } from "../cache";
import {
  CACHE_DIR,
  dependenciesKey,
  INSTALLER,
  MAVEN_FILE,
  REQUIREMENTS_FILE,
  SCRIPTS_DIR,
  SCRIPTS_VOLUME,
  sourceVariables,
  variables,
} from "../dependencies";
import {
  CODE_DIR,
  DEPENDENCIES_DIR,
  findSparkContainer,
  mountVolume,
  SENT_REQUIREMENTS,
  settingsLike,
  withInitContainer,
  withMounted,
  withSparkContainer,
  type Mounted,
} from "../pods";
import type { Context } from "./context";
import { changesMaven, describeRequested, installerFiles, IVY_HOME, storedFiles, storedKey } from "./dependency-files";
import { driverConfigMapName } from "./driver-names";
import { DEPENDENCY_KEYS } from "./program";
import { hasExecutorPods } from "./single-pod";

const OUTPUT = mountVolume({ name: "spark-dependencies", emptyDir: {} }, DEPENDENCIES_DIR);

export interface DependencyOptions {
  /** The stack's `packages`. */
  readonly packageSources?: PackageSources;
  /** Set if the stack has a cache. */
  readonly cacheOffer?: CacheOffer;
}

interface Prepared {
  readonly driver: V1Pod;
  /** The keys to add to the driver's ConfigMap. */
  readonly files?: Record<string, string>;
  readonly status?: DependenciesStatus;
}

/** The ConfigMap is the same whatever the cache offers, because a launch may be resumed with another offer. */
export function withDependencies(context: Context, given: V1Pod, options: DependencyOptions): Prepared {
  const { packageSources: sources = {}, cacheOffer } = options;
  const { spec } = context.application;
  const driver = withMirror(context, given, sources);
  const files = installerFiles(context, sources, cacheOffer !== undefined && spec.fastStart !== false);
  if (!files) return { driver };
  const installer = buildInstaller(context, findSparkContainer(driver.spec!.containers, "driver")!);
  const origins = { sources, codeConfigMap: spec.codeConfigMap, nodeSelector: driver.spec!.nodeSelector };
  const cache = cacheOffer && consultCache(context, cacheOffer, dependenciesKey(installer, files, origins));
  const { entry } = cache ?? {};
  const used = filesInUse(files, sources, entry);
  const prepared = used ? withInstaller(context, driver, { installer, used, sources, entry }) : driver;
  return {
    driver: withOutput(context, prepared, files),
    files: storedFiles(files),
    status: { requested: used && describeRequested(context, used, sources), cache },
  };
}

/**
 * Returns the names of the files that the installer gets, or undefined if the driver needs none. Without an entry or a
 * source that only the installer can use, Spark resolves Maven packages itself, which saves the start of a JVM.
 */
function filesInUse(files: Record<string, string>, sources: PackageSources, entry?: string): string[] | undefined {
  const names = Object.keys(files);
  if (entry ?? changesMaven(sources)) return names;
  return files[REQUIREMENTS_FILE] ? names.filter((name) => name !== MAVEN_FILE) : undefined;
}

/** Points Spark at what the installer leaves. */
function withOutput(context: Context, driver: V1Pod, files: Record<string, string>): V1Pod {
  if (files[MAVEN_FILE]) context.conf.set(IVY_HOME, `${DEPENDENCIES_DIR}/ivy`);
  if (files[REQUIREMENTS_FILE] && hasExecutorPods(context.application.spec)) sendToExecutors(context);
  return withMounted(driver, "driver", [OUTPUT]);
}

/** Spark reads this variable wherever it resolves packages itself, as it does for a version range or `ADD JAR`. */
function withMirror({ conf }: Context, driver: V1Pod, sources: PackageSources): V1Pod {
  if (!sources.mavenMirror || conf.has("spark.jars.ivySettings")) return driver;
  const mirror = variables({ DEFAULT_ARTIFACT_REPOSITORY: sources.mavenMirror });
  return withSparkContainer(driver, "driver", (spark) => ({ ...spark, env: [...mirror, ...spark.env!] }));
}

/** It has the Spark container's variables and mounts, which may configure pip or hold wheels. */
function buildInstaller({ conf }: Context, spark: V1Container): V1Container {
  const { env = [], envFrom, volumeMounts } = spark;
  return {
    ...INSTALLER,
    ...settingsLike(spark),
    envFrom,
    volumeMounts,
    env: [...env, ...variables({ DEPENDENCIES_PYTHON: conf.get("spark.pyspark.python") })],
  };
}

function consultCache(
  { application: { spec } }: Context,
  cacheOffer: CacheOffer,
  key: string | undefined,
): CacheStatus {
  if (spec.fastStart === false) return cacheStatus("OptedOut");
  if (!key) return cacheStatus("NotCacheable");
  const { reason, ...offer } = cacheOffer({ content: "Dependencies", key });
  return cacheStatus(reason, { ...offer, key });
}

interface Installation {
  readonly installer: V1Container;
  /** The names of the files that the installer gets. */
  readonly used: readonly string[];
  readonly sources: PackageSources;
  readonly entry?: string;
}

function withInstaller(context: Context, driver: V1Pod, { installer, used, sources, entry }: Installation): V1Pod {
  const { application, submissionId } = context;
  const configMap = {
    name: driverConfigMapName(submissionId),
    items: used.map((path) => ({ key: storedKey(path), path })),
  };
  const scripts = mountVolume({ name: SCRIPTS_VOLUME, configMap }, SCRIPTS_DIR, { readOnly: true });
  const cached = entry ? [entryMount(entry)] : [];
  const places = {
    DEPENDENCIES_DIR,
    DEPENDENCIES_WORK: `${DEPENDENCIES_DIR}/work`,
    DEPENDENCIES_CACHE: entry && CACHE_DIR,
    DEPENDENCIES_CODE: application.spec.codeConfigMap && CODE_DIR,
  };
  const container = {
    ...installer,
    env: [...installer.env!, ...sourceVariables(sources), ...variables(places)],
    volumeMounts: [...installer.volumeMounts!, ...[scripts, OUTPUT, ...cached].map(({ mount }) => mount)],
  };
  // The installer leaves links to the entry's files, so Spark's container needs the entry too.
  const pod = withInitContainer(withMounted(driver, "driver", cached), container, [scripts.volume]);
  const label = entry && { [mountLabel(application, "Dependencies")]: entry };
  return { ...pod, metadata: { ...pod.metadata, labels: { ...pod.metadata!.labels, ...label } } };
}

function entryMount(claimName: string): Mounted {
  const persistentVolumeClaim = { claimName, readOnly: true };
  return mountVolume({ name: ENTRY_VOLUMES.Dependencies, persistentVolumeClaim }, CACHE_DIR, { readOnly: true });
}

/** Executors get the packages from the driver even if there is a cache, so that they never depend on its volume. */
function sendToExecutors({ conf }: Context): void {
  const key = DEPENDENCY_KEYS.archives;
  const archive = `file://${DEPENDENCIES_DIR}/python.tar#${SENT_REQUIREMENTS}`;
  if (conf.has(key)) return conf.set(key, [...conf.list(key), archive].join(","));
  // spark-submit unpacks the archives of its properties file in the working directory, which takes time and which the
  // job's user may not write to. It passes over a system property, which the SparkContext reads all the same.
  const options = "spark.driver.defaultJavaOptions";
  conf.set(options, `-D${key}=${archive} ${conf.get(options) ?? ""}`.trim());
}
