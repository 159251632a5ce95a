// A job's installed dependencies, as an entry of the cache.
import type { V1Container, V1EnvVar, V1PodSpec } from "@kubernetes/client-node";
import { contentHash } from "../../api/content-hash";
import type { PackageSources } from "../../api/install/packages";
import { parseProperties } from "../../api/java-properties";
import { DEPENDENCIES_CONTAINER } from "../../api/labels";
import { ENTRY_VOLUMES, type Filler, type Recipe } from "../cache";
import { CODE_DIR, mountVolume, referencesOf, UNPACK_CONTAINER, volumesUsedBy } from "../pods";
import {
  CACHE_DIR,
  INSTALLER,
  MAVEN_FILE,
  REQUIREMENTS_FILE,
  SCRIPTS_DIR,
  SCRIPTS_VOLUME,
  sourceVariables,
  variables,
} from "./installer";
import { parseRequirements, placeOf, type Requirement } from "./requirements";

type Files = Readonly<Record<string, string>>;

/** The variables that can change what pip installs, besides those that a requirement names. */
const PIP_VARIABLE = /^(PIP_.*|.*_proxy|SSL_CERT_(FILE|DIR)|REQUESTS_CA_BUNDLE|NETRC|(PYSPARK|DEPENDENCIES)_PYTHON)$/i;
const PIP_FILE = /\/(\.?pip(\.conf)?|\.netrc)(\/|$)/;
/** `code` in a stack and `spark-operator run` end a ConfigMap's name with the hash of its files. */
const CODE_HASH = /-code-([\da-f]{10})$/;
/** A range, a snapshot, or one of Ivy's ways to say "the latest". */
const MOVING_MAVEN_VERSION = /[[\]()+]|SNAPSHOT|:latest\./;

const requirementsIn = (files: Files): Requirement[] => parseRequirements([files[REQUIREMENTS_FILE] ?? ""]);
const placesIn = (files: Files): string[] => requirementsIn(files).map(placeOf);
const needsCode = (files: Files): boolean => placesIn(files).includes("code");

/** Returns the part of the driver's variables that the cache's Job needs to install the same. Maven needs none. */
function pipEnvironment({ env = [], envFrom }: V1Container, files: Files): Pick<V1Container, "env" | "envFrom"> {
  if (!files[REQUIREMENTS_FILE]) return {};
  const wanted = new Set(Array.from(files[REQUIREMENTS_FILE].matchAll(/\$\{(\w+)\}/g), ([, name]) => name));
  const kept: V1EnvVar[] = [];
  // A variable's value may refer to earlier variables.
  for (const variable of env.toReversed()) {
    if (!wanted.has(variable.name) && !PIP_VARIABLE.test(variable.name)) continue;
    kept.push(variable);
    for (const name of referencesOf(variable)) wanted.add(name);
  }
  return { env: kept.reverse(), envFrom };
}

/** The cache's Job has none of the driver's volumes, and without them could take a package from the wrong place. */
function hasPipSettingsInPod({ env = [], volumeMounts = [] }: V1Container): boolean {
  return (
    env.some(({ name, value = "" }) => !name.endsWith("_PYTHON") && /^(file:)?\//.test(value)) ||
    volumeMounts.some(({ mountPath }) => PIP_FILE.test(mountPath))
  );
}

interface Origins extends Pick<V1PodSpec, "nodeSelector"> {
  readonly sources?: PackageSources;
  readonly codeConfigMap?: string;
}

/** Returns the key of the entry for what a driver's installer makes of its files, or undefined if it cannot be cached. */
export function dependenciesKey(
  installer: V1Container,
  files: Files,
  { sources, codeConfigMap = "", nodeSelector }: Origins,
): string | undefined {
  const places = placesIn(files);
  const environment = pipEnvironment(installer, files);
  const code = places.includes("code") ? CODE_HASH.exec(codeConfigMap)?.[1] : "";
  if (code === undefined || places.includes("pod")) return undefined;
  if (files[REQUIREMENTS_FILE] && hasPipSettingsInPod({ ...installer, ...environment })) return undefined;
  const architecture = nodeSelector?.["kubernetes.io/arch"];
  return contentHash({ image: installer.image, architecture, files, sources, code, ...environment });
}

/** `files` are the scripts and their inputs, as a driver that has run got them. */
export function dependenciesRecipe(driver: V1PodSpec, files: Files, sources?: PackageSources): Recipe {
  const packages = new Map(parseProperties(files[MAVEN_FILE] ?? "")).get("spark.jars.packages") ?? "";
  return {
    files,
    isUnpinned: MOVING_MAVEN_VERSION.test(packages) || requirementsIn(files).some(({ isPinned }) => !isPinned),
    filler: (entryName) => withCode(installerFor(entryName, driver, files, sources), driver, files),
  };
}

function installerFor(entryName: string, driver: V1PodSpec, files: Files, sources?: PackageSources): Filler {
  const own = driver.initContainers?.find(({ name }) => name === DEPENDENCIES_CONTAINER);
  const { env = [], envFrom } = own ? pipEnvironment(own, files) : {};
  const mounts = [
    mountVolume({ name: SCRIPTS_VOLUME, configMap: { name: entryName } }, SCRIPTS_DIR, { readOnly: true }),
    mountVolume({ name: ENTRY_VOLUMES.Dependencies, persistentVolumeClaim: { claimName: entryName } }, CACHE_DIR),
  ];
  const places = {
    DEPENDENCIES_DIR: CACHE_DIR,
    DEPENDENCIES_WORK: "/tmp/dependencies",
    DEPENDENCIES_CODE: needsCode(files) ? CODE_DIR : undefined,
  };
  const volumeMounts = mounts.map(({ mount }) => mount);
  return {
    container: {
      ...INSTALLER,
      env: [...env, ...sourceVariables(sources), ...variables(places)],
      envFrom,
      volumeMounts,
    },
    volumes: mounts.map(({ volume }) => volume),
  };
}

function withCode({ container, volumes }: Filler, driver: V1PodSpec, files: Files): Filler {
  const unpack = needsCode(files) ? driver.initContainers?.find(({ name }) => name === UNPACK_CONTAINER) : undefined;
  if (!unpack) return { container, volumes };
  // The API server has added the service account's token, and will again.
  const volumeMounts = unpack.volumeMounts!.filter(({ mountPath }) => mountPath.startsWith(CODE_DIR));
  const used = volumesUsedBy({ ...unpack, volumeMounts });
  return {
    initContainers: [{ ...unpack, volumeMounts }],
    container: { ...container, volumeMounts: [...container.volumeMounts!, ...volumeMounts] },
    volumes: [...volumes, ...driver.volumes!.filter(({ name }) => used.includes(name))],
  };
}
