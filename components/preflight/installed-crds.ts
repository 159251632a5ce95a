// Checks the CRDs when an admin manages them. It reads the API server's OpenAPI schemas, which needs no extra
// permission.
import { buildCrd, type CustomKind } from "../../operator/api/crd";
import { prefixedKind } from "../../operator/api/group-prefix";
import { InvalidInput } from "../../operator/api/invalid-input";
import { groupOf } from "../../operator/api/kinds";
import { ignoreNotFound, messageOf } from "../../operator/kube/api-error";
import type { KubeClient } from "../../operator/kube/client";
import { waitUntil } from "../../operator/kube/wait-until";

/** A CRD that was applied a moment ago takes a few seconds to be published. */
const PUBLISH_TIMEOUT_SECONDS = 5;
const MAX_FIELDS_SHOWN = 3;

export interface Schema {
  readonly properties?: Record<string, Schema>;
  readonly items?: Schema;
  readonly additionalProperties?: Schema;
  readonly "x-kubernetes-preserve-unknown-fields"?: boolean;
  readonly "x-kubernetes-group-version-kind"?: { kind: string }[];
}

/** Returns the wanted fields that the API server would prune. Extra fields in a newer CRD are ignored. */
export function missingFields(wanted: Schema, served: Schema = {}, path = ""): string[] {
  if (served["x-kubernetes-preserve-unknown-fields"]) return [];
  const inner = (["items", "additionalProperties"] as const).flatMap((key) =>
    wanted[key] ? missingFields(wanted[key], served[key], path) : [],
  );
  const own = Object.entries(wanted.properties ?? {}).flatMap(([name, child]) =>
    served.properties?.[name] ? missingFields(child, served.properties[name], `${path}${name}.`) : [path + name],
  );
  return [...inner, ...own];
}

async function problemWith(client: KubeClient, kind: CustomKind): Promise<string | undefined> {
  const served = prefixedKind(kind, client);
  const title = `the CRD ${kind.plural}.${groupOf(served)}`;
  const document = await client
    .call<{ components: { schemas: Record<string, Schema> } }>({
      method: "GET",
      path: `/openapi/v3/apis/${served.apiVersion}`,
    })
    .catch(ignoreNotFound);
  const schema = Object.values(document?.components.schemas ?? {}).find(
    (each) => each["x-kubernetes-group-version-kind"]?.[0]?.kind === kind.kind,
  );
  if (!schema) return `${title} is missing`;
  const missing = missingFields(buildCrd(kind).spec.versions[0]!.schema.openAPIV3Schema as Schema, schema);
  const more = missing.length > MAX_FIELDS_SHOWN ? ` and ${missing.length - MAX_FIELDS_SHOWN} more fields` : "";
  return missing.length > 0
    ? `${title} is outdated (it lacks ${missing.slice(0, MAX_FIELDS_SHOWN).join(", ")}${more})`
    : undefined;
}

/** Throws InvalidInput if a CRD is missing or outdated. */
export async function checkInstalledCrds(client: KubeClient, kinds: readonly CustomKind[]): Promise<void> {
  const files = client.groupPrefix ? "DIR/crds, after `spark-operator render --stack NAME --out DIR`" : "crds";
  await waitUntil("the CRDs", PUBLISH_TIMEOUT_SECONDS, async () => {
    const problems = await Promise.all(kinds.map((kind) => problemWith(client, kind)));
    return problems.filter(Boolean).join(", ") || undefined;
  }).catch((error: unknown) => {
    const remedy = `have an admin run kubectl apply --server-side --force-conflicts -k ${files}`;
    throw new InvalidInput([{ message: `with crds.manage false, ${messageOf(error)}: ${remedy}` }]);
  });
}
