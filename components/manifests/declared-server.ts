import { prefixedKind } from "../../operator/api/group-prefix";
import { SPARK_HISTORY_SERVER, type HistoryServer } from "../../operator/api/history-server/kind";
import { DEPLOYMENT, HTTP_ROUTE, INGRESS, objectOf, SECRET, type KubeObject } from "../../operator/api/kinds";
import { ANNOTATIONS } from "../../operator/api/labels";
import {
  buildServer,
  groupsOf,
  hasCredentialName,
  ownSecretName,
  publicSpec,
  type ServerOptions,
} from "../../operator/core/history";
import { byId, idOf } from "../../operator/kube/object-set";

/** The inputs of the object-set provider that describe a server, and the server's URL. */
export interface DeclaredServer {
  readonly objects: Record<string, KubeObject>;
  readonly secrets?: Record<string, KubeObject>;
  readonly secretName: string;
  readonly only?: string;
  readonly url?: string;
}

/**
 * Builds the provider's inputs for a history server. `resolved` is the server with its bucket reference inlined. Pulumi
 * says only whether a spec contains secrets, not where, so with `hasSecrets` every free-text value is treated as
 * secret.
 */
export function declareServer(
  server: HistoryServer,
  resolved: HistoryServer,
  options: ServerOptions & { hasSecrets: boolean },
): DeclaredServer {
  const isSecret = options.hasSecrets ? () => true : hasCredentialName;
  const { objects, secret, urls } = buildServer(resolved, { ...options, isSecret });
  const customResource = objectOf(prefixedKind(SPARK_HISTORY_SERVER, server), server.metadata, {
    spec: publicSpec(server, isSecret),
  });
  const hiddenKinds = [SECRET.kind, ...(options.hasSecrets ? kindsWithFreeText(server) : [])];
  const all = [...(secret ? [secret] : []), ...objects, customResource];
  const isHidden = ({ kind }: KubeObject): boolean => hiddenKinds.includes(kind);
  return {
    objects: byId(all.filter((object) => !isHidden(object))),
    secrets: all.some(isHidden) ? byId(all.filter(isHidden).map(markAsSecret)) : undefined,
    secretName: ownSecretName(server),
    only: server.spec.clusterOperation?.reconciliationPaused ? idOf(customResource) : undefined,
    url: urls[0]?.url.href,
  };
}

/** If `up` is killed, the state may still list the object as public, so the object itself must say that it is not. */
function markAsSecret(object: KubeObject): KubeObject {
  if (object.kind === SECRET.kind) return object;
  const annotations = { ...object.metadata.annotations, [ANNOTATIONS.holdsSecret]: "true" };
  return { ...object, metadata: { ...object.metadata, annotations } };
}

/** Returns the kinds whose objects contain free text from the spec that cannot be moved into a Secret. */
function kindsWithFreeText(server: HistoryServer): string[] {
  const { ingress, extraJars } = server.spec.clusterConfig ?? {};
  const kinds = [
    ...(extraJars?.urls || groupsOf(server).some(({ command, podOverrides }) => command ?? podOverrides.length)
      ? [DEPLOYMENT]
      : []),
    ...(ingress?.annotations ? [INGRESS, HTTP_ROUTE] : []),
  ];
  return kinds.length > 0 ? [...kinds, SPARK_HISTORY_SERVER].map(({ kind }) => kind) : [];
}
