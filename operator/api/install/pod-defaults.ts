/** What the stack sets on every pod of its own. */
export interface PodDefaults {
  readonly imageRegistry?: string;
  readonly imagePullSecrets: string[];
  readonly labels: Record<string, string>;
  readonly annotations: Record<string, string>;
}

/** Swaps an image's registry for the mirror. As in Docker, a first part with a dot or a port, or localhost, is a host. */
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
