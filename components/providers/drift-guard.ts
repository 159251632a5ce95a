// The Kubernetes provider compares only the fields and list items that the program declares. It overlooks a rule, a
// subject or an environment variable that was added by hand, and its server-side apply keeps other managers' fields.
import type * as pulumi from "@pulumi/pulumi";
import { isDeepStrictEqual } from "node:util";
import {
  ADMISSION_POLICY,
  ADMISSION_POLICY_BINDING,
  CLUSTER_ROLE,
  DEPLOYMENT,
  NETWORK_POLICY,
  ROLE,
  ROLE_BINDING,
  SERVICE,
  type Kind,
  type KubeObject,
} from "../../operator/api/kinds";
import { asJson } from "../../operator/api/tree";
import type { KubeClient } from "../../operator/kube/client";
import { connect, type Connection } from "../../operator/kube/connect";
import { takeOverForeignFields, withForeignFields } from "../../operator/kube/drift";
import { waitUntil } from "../../operator/kube/wait-until";
import { installMetadata, type InstallObject } from "../manifests/metadata";
import { DynamicResource } from "./dynamic-resource";

const REVERT_TIMEOUT_SECONDS = 30;

const KINDS: readonly Kind[] = [
  DEPLOYMENT,
  SERVICE,
  ROLE,
  ROLE_BINDING,
  CLUSTER_ROLE,
  ADMISSION_POLICY,
  ADMISSION_POLICY_BINDING,
  { ...ROLE_BINDING, kind: "ClusterRoleBinding", plural: "clusterrolebindings" },
  NETWORK_POLICY,
];

interface GuardInputs {
  readonly cluster: Connection;
  /** The objects as the Kubernetes provider applies them, by `Kind/namespace/name`. */
  readonly objects: Record<string, KubeObject>;
}

const kindOf = (object: KubeObject): Kind => KINDS.find(({ kind }) => kind === object.kind)!;

/** A missing object counts as unchanged, because the Kubernetes provider reports and recreates it. */
async function observe(client: KubeClient, wanted: KubeObject): Promise<KubeObject> {
  const live = await client.get(kindOf(wanted), wanted.metadata);
  return live ? withForeignFields(live, wanted, client.fieldManager) : wanted;
}

async function revert(client: KubeClient, wanted: KubeObject): Promise<undefined> {
  const kind = kindOf(wanted);
  const live = await client.get(kind, wanted.metadata);
  if (!live || isDeepStrictEqual(withForeignFields(live, wanted, client.fieldManager), wanted)) return;
  const managedFields = takeOverForeignFields(live, client.fieldManager);
  const { resourceVersion } = live.metadata;
  await client.mergePatch(kind, live.metadata, { metadata: { managedFields, resourceVersion } });
  await client.apply(kind, wanted);
}

export const driftGuardProvider: pulumi.dynamic.ResourceProvider<GuardInputs, GuardInputs> = {
  // No preview has shown the edits that are older than the guard, so they are left for the next preview and `up`.
  create: (inputs) => Promise.resolve({ id: "guard", outs: inputs }),

  // The outputs keep the declared objects. The inputs report the live objects, which the next diff starts from.
  async read(id, props) {
    const client = await connect(props!.cluster);
    const found = Object.entries(props!.objects).map(
      async ([key, each]) => [key, await observe(client, each)] as const,
    );
    return { id, props, inputs: asJson({ ...props!, objects: Object.fromEntries(await Promise.all(found)) }) };
  },

  async update(id, olds, news) {
    const client = await connect(news.cluster);
    // A write is repeated, because it conflicts with any status update during a rollout.
    for (const [key, wanted] of Object.entries(news.objects))
      await waitUntil(`the edits to ${key} to be undone`, REVERT_TIMEOUT_SECONDS, () => revert(client, wanted));
    return { outs: news };
  },
};

export interface GuardedArgs {
  /**
   * A `Cluster`'s connection. With it, fields that are added to the objects by hand are drift, which `up` undoes, and a
   * Deployment's rollout is confirmed with the API server.
   */
  readonly connection?: pulumi.Input<Connection>;
}

interface DriftGuardArgs extends Required<GuardedArgs> {
  readonly objects: readonly InstallObject[];
  readonly groupPrefix: string | undefined;
}

/** Reports and undoes what others write to objects of the Kubernetes provider. It never creates or deletes one. */
export class DriftGuard extends DynamicResource {
  constructor(name: string, { connection, objects, groupPrefix }: DriftGuardArgs, opts: pulumi.CustomResourceOptions) {
    const entries = objects.map(({ metadata, ...object }) => {
      const key = [object.kind, metadata.namespace as string | undefined, metadata.name].filter(Boolean).join("/");
      return [key, { ...object, metadata: installMetadata(metadata, { groupPrefix }) }] as const;
    });
    super("DriftGuard", name, { cluster: connection, objects: Object.fromEntries(entries) }, opts);
  }
}
