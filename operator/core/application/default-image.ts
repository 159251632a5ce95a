import { mirrorImage, type PodDefaults } from "../../api/install/pod-defaults";
import type { ApplicationSpec } from "../../api/spark-application/spec";
import { languageOf, ROLES } from "../submission";
import { findSparkContainer, sparkIsAtLeast } from "../pods";

const DEFAULT_VERSION = "4.1.2";
const IMAGE_PROPERTY = /^spark\.kubernetes\.(\w+\.)?container\.image$/;

function namesImage(spec: ApplicationSpec, properties: readonly string[]): boolean {
  const inRoles = ROLES.flatMap((role) => [
    spec[role].image,
    findSparkContainer(spec[role].template?.spec?.containers ?? [], role)?.image,
  ]);
  return inRoles.some(Boolean) || properties.some((key) => IMAGE_PROPERTY.test(key));
}

/**
 * Returns Apache's image for the application's Spark version, if Apache publishes one. An application that names an
 * image in some other place gets none, so that it is refused instead of running an image that it did not ask for.
 */
export function apacheImageFor(
  spec: ApplicationSpec,
  properties: readonly string[],
  common: PodDefaults | undefined,
): string | undefined {
  const given = spec.sparkVersion?.replace(/^v/, "") ?? DEFAULT_VERSION;
  // Apache tags its images with whole versions only, and before 3.4 has Python in another repository.
  const version = DEFAULT_VERSION.startsWith(`${given}.`) ? DEFAULT_VERSION : given;
  if (!/^\d+\.\d+\.\d+$/.test(version) || !sparkIsAtLeast(spec, 3, 4) || namesImage(spec, properties)) return undefined;
  const image = `apache/spark:${version}${languageOf(spec) === "r" ? "-r" : ""}`;
  return common ? mirrorImage(image, common) : image;
}
