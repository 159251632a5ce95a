// The ConfigMap with an application's or a schedule's code. Each version of the code has its own name, so Pulumi creates
// the new one before it changes the spec, and deletes the old one afterwards.
import type { V1ConfigMap, V1OwnerReference } from "@kubernetes/client-node";
import type * as pulumi from "@pulumi/pulumi";
import { randomUUID } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { CONFIG_MAP, controlledBy, type Kind, type Stored, type StoredMeta } from "../../operator/api/kinds";
import { SCHEDULED_APPLICATION } from "../../operator/api/scheduled-application/kind";
import { SPARK_APPLICATION } from "../../operator/api/spark-application/kind";
import { asJson } from "../../operator/api/tree";
import { CODE_KEY } from "../../operator/core/pods";
import { ignoreNotFound } from "../../operator/kube/api-error";
import type { KubeClient } from "../../operator/kube/client";
import { connect, type Connection } from "../../operator/kube/connect";
import { waitUntil } from "../../operator/kube/wait-until";
import { configMapContent, type Code } from "../code/read-code";
import { DynamicResource, type Inputs } from "./dynamic-resource";

const OPERATOR_WAIT_SECONDS = 20;
/**
 * Says which resource in the state the ConfigMap belongs to. After an interrupted `up` whose change is reverted, the
 * state has the same ConfigMap twice: as a new resource, and as an old one that Pulumi has yet to delete.
 */
const WRITE_ID = "sparkoperator.k8s.io/write-id";

interface CodeInputs extends Code {
  readonly cluster: Connection;
  readonly groupPrefix?: string;
  readonly namespace: string;
  readonly name: string;
  /** The application or schedule that the code belongs to. */
  readonly user: { readonly kind: string; readonly name: string };
}

interface CodeOutputs extends CodeInputs {
  /** Absent in the state and on the ConfigMaps of 0.2.0. */
  readonly writeId?: string;
  /** Set by a refresh if the ConfigMap has owners, with which Kubernetes would delete it. */
  readonly owners?: string[];
}

async function write(inputs: CodeInputs): Promise<CodeOutputs> {
  const { cluster, groupPrefix, namespace, name, archive } = inputs;
  const client = await connect(cluster, groupPrefix);
  const live = await client.get(CONFIG_MAP, { namespace, name });
  const writeId = randomUUID();
  const annotations = { [WRITE_ID]: writeId };
  if (live?.binaryData?.[CODE_KEY] === archive) {
    // A change is being reverted, and runs have kept the old code. It must now outlive them again.
    await client.mergePatch(CONFIG_MAP, live.metadata, { metadata: { annotations, ownerReferences: null } });
  } else {
    if (live) await client.delete(CONFIG_MAP, live.metadata);
    const metadata = { namespace, name, annotations };
    await client.create(CONFIG_MAP, { metadata, ...configMapContent(inputs) });
  }
  return { ...inputs, writeId };
}

/** Returns the ConfigMap, unless it is gone or another resource has written it since. */
async function readOwn(client: KubeClient, props: CodeOutputs): Promise<Stored<V1ConfigMap> | undefined> {
  const live = await client.get(CONFIG_MAP, { namespace: props.namespace, name: props.name });
  return live?.metadata.annotations?.[WRITE_ID] === props.writeId ? live : undefined;
}

/** Until the operator has seen a schedule's new template, it may still start a run from the old one. */
async function awaitOperator(client: KubeClient, { namespace, user }: CodeInputs): Promise<void> {
  if (user.kind !== SCHEDULED_APPLICATION.kind) return;
  await waitUntil("the operator", OPERATOR_WAIT_SECONDS, async () => {
    const schedule = await client.get(SCHEDULED_APPLICATION, { namespace, name: user.name });
    return schedule?.status && schedule.status.observedGeneration !== schedule.metadata.generation ? "" : undefined;
  })
    // An operator that takes this long is not running, and starts no run.
    .catch(() => undefined);
}

async function findUsers(client: KubeClient, { namespace, name }: CodeInputs): Promise<V1OwnerReference[]> {
  const users: V1OwnerReference[] = [];
  const note = (kind: Kind, metadata: StoredMeta, used: string | undefined): void => {
    const { controller, ...reference } = controlledBy(kind, { groupPrefix: client.groupPrefix, metadata });
    if (used === name) users.push(reference);
  };
  await Promise.all([
    client.forEach(SPARK_APPLICATION, { namespace }, (it) =>
      note(SPARK_APPLICATION, it.metadata, it.spec.codeConfigMap),
    ),
    client.forEach(SCHEDULED_APPLICATION, { namespace }, (it) =>
      note(SCHEDULED_APPLICATION, it.metadata, it.spec.template.codeConfigMap),
    ),
  ]).catch(ignoreNotFound);
  return users;
}

export const codeProvider: pulumi.dynamic.ResourceProvider<CodeInputs, CodeOutputs> = {
  // The archive is not compared, because another version of zlib may compress the same files differently.
  diff(id, olds, news) {
    const replaces = (["name", "namespace"] as const).filter((key) => olds[key] !== news[key]);
    const isMoved = !isDeepStrictEqual(olds.cluster, news.cluster) || olds.groupPrefix !== news.groupPrefix;
    return Promise.resolve({ replaces, changes: isMoved || olds.owners !== undefined || replaces.length > 0 });
  },

  async create(inputs) {
    return { id: `${inputs.namespace}/${inputs.name}`, outs: await write(inputs) };
  },

  async update(id, olds, news) {
    return { outs: await write(news) };
  },

  // A ConfigMap that someone replaced with other content counts as deleted, so the next `up` restores it.
  async read(id, props) {
    const { writeId, owners: formerOwners, ...inputs } = props!;
    const live = await readOwn(await connect(inputs.cluster), props!);
    if (live?.binaryData?.[CODE_KEY] !== inputs.archive) return { id: "" };
    const owners = live.metadata.ownerReferences?.map(({ kind, name }) => `${kind} ${name}`);
    if (!owners && !formerOwners) return { id, props };
    return { id, props: asJson({ ...inputs, writeId, owners }), inputs: asJson({ ...inputs, owners }) };
  },

  // Code that is still in use is handed to its users, so that Kubernetes deletes it with the last of them.
  async delete(id, props) {
    const client = await connect(props.cluster, props.groupPrefix);
    if (!(await readOwn(client, props))) return;
    await awaitOperator(client, props);
    const ownerReferences = await findUsers(client, props);
    const ref = { namespace: props.namespace, name: props.name };
    if (ownerReferences.length === 0) await client.delete(CONFIG_MAP, ref);
    else await client.mergePatch(CONFIG_MAP, ref, { metadata: { ownerReferences } }).catch(ignoreNotFound);
  },
};

export class CodeConfigMap extends DynamicResource {
  constructor(name: string, args: Inputs<CodeInputs>, opts?: pulumi.CustomResourceOptions) {
    super("Code", name, { ...args }, opts);
  }
}
