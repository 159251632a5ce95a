import type { V1EnvVar } from "@kubernetes/client-node";
import { isRedactedBySpark } from "../../api/credential-names";
import type { HistoryServer, HistoryServerSpec } from "../../api/history-server/kind";
import type { GroupSpec } from "../../api/history-server/role";
import { derivedName } from "../../api/names";
import { withBucket } from "./bucket";

/** Returns whether the value of the named variable or property must be kept in a Secret. */
export type SecretPredicate = (name: string) => boolean;

/** A wider rule would move values from running servers' pods and ConfigMaps to their Secrets, and so restart them. */
export const hasCredentialName: SecretPredicate = isRedactedBySpark;

export function ownSecretName({ metadata }: Pick<HistoryServer, "metadata">): string {
  return derivedName(metadata.name, "history-credentials");
}

/**
 * Returns the name of the Secret with the bucket's ACCESS_KEY and SECRET_KEY, or undefined if the pod authenticates
 * with its own identity.
 */
export function keysSecretName(server: HistoryServer): string | undefined {
  const { accessKey, existSecret } = server.spec.clusterConfig?.s3Bucket?.inline ?? {};
  return accessKey ? ownSecretName(server) : existSecret;
}

export function fromSecret(name: string, secret: string, key: string): V1EnvVar {
  return { name, valueFrom: { secretKeyRef: { name: secret, key } } };
}

export function without(values: Record<string, string>, isSecret: SecretPredicate): Record<string, string> {
  return Object.fromEntries(Object.entries(values).filter(([name]) => !isSecret(name)));
}

/** Returns a spec that is safe to show: access keys become a Secret reference, and secret overrides are removed. */
export function publicSpec(server: HistoryServer, isSecret: SecretPredicate): HistoryServerSpec {
  const strip = <Spec extends GroupSpec>({ envOverrides, configOverrides, ...rest }: Spec): GroupSpec => ({
    ...rest,
    envOverrides: envOverrides && without(envOverrides, isSecret),
    configOverrides: configOverrides && {
      "spark-defaults.conf": without(configOverrides["spark-defaults.conf"] ?? {}, isSecret),
    },
  });
  const { roleGroups } = server.spec.sparkHistory;
  const groups =
    roleGroups && Object.fromEntries(Object.entries(roleGroups).map(([name, group]) => [name, strip(group)]));
  const spec = { ...server.spec, sparkHistory: { ...strip(server.spec.sparkHistory), roleGroups: groups } };
  const inline = spec.clusterConfig?.s3Bucket?.inline;
  if (!inline) return spec;
  const { accessKey, secretKey, ...bucket } = inline;
  return withBucket(spec, { ...bucket, existSecret: keysSecretName(server) });
}
