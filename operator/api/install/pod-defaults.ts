import { z } from "zod";
import { flag, labelMap, objectName, text, textMap } from "../fields";

export const podDefaultsSchema = z.strictObject({
  imageRegistry: text.optional().describe("A mirror that replaces the registry of each image that the stack runs."),
  imagePullSecrets: z.array(objectName).default([]).describe("Pull secrets of the stack's pods."),
  labels: labelMap.default({}).describe("Labels of the stack's pods."),
  annotations: textMap.default({}).describe("Annotations of the stack's pods."),
  assignedUserIds: flag
    .optional()
    .describe("The cluster assigns each pod its user and groups, as OpenShift does, so the stack names none."),
});

/** The settings that the stack applies to every pod that it defines. */
export type PodDefaults = z.output<typeof podDefaultsSchema>;

/**
 * Replaces an image's registry with the mirror. As in Docker, the first path segment is a registry if it has a dot or a
 * port, or is localhost.
 */
export function mirrorImage(image: string, { imageRegistry }: PodDefaults): string {
  if (!imageRegistry) return image;
  const mirror = `${imageRegistry.replace(/\/$/, "")}/`;
  if (image.startsWith(mirror)) return image;
  const path = image.includes("/") ? image.replace(/^(localhost|[^/]*[.:][^/]*)\//, "") : `library/${image}`;
  return mirror + path;
}

export function pullSecretsOf({ imagePullSecrets }: PodDefaults): { name: string }[] | undefined {
  return imagePullSecrets.length > 0 ? imagePullSecrets.map((name) => ({ name })) : undefined;
}
