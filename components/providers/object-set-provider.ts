// The provider behind both routes and history servers. The program builds the objects, so the preview shows their
// real fields.
import type * as pulumi from "@pulumi/pulumi";
import { DEPLOYMENT, HTTP_ROUTE, type Kind, type KubeObject } from "../../operator/api/kinds";
import { asJson } from "../../operator/api/tree";
import { isFault } from "../../operator/core/health";
import { whyNotAccepted, type NotAccepted } from "../../operator/core/routes";
import { messageOf } from "../../operator/kube/api-error";
import type { KubeClient } from "../../operator/kube/client";
import { connect, type Connection } from "../../operator/kube/connect";
import { checkDeployment, HISTORY_SERVER_WORKLOAD } from "../../operator/kube/health";
import {
  applySet,
  idOf,
  observeSet,
  pruneSet,
  readAdoptable,
  type Fingerprints,
  type ObjectSet,
} from "../../operator/kube/object-set";
import { waitUntil } from "../../operator/kube/wait-until";
import { waitForRollouts } from "./rollout";

const GATEWAY_WAIT_SECONDS = 10;

export interface ObjectSetInputs {
  readonly cluster: Connection;
  readonly groupPrefix?: string;
  readonly name: string;
  readonly namespace: string;
  readonly owner: string;
  readonly timeoutSeconds: number;
  /** The objects to apply, keyed by `Kind/name`. */
  readonly objects: Record<string, KubeObject>;
  /** The objects that contain secrets. They are a separate input, so that only this one is hidden in a preview. */
  readonly secrets?: Record<string, KubeObject>;
  readonly secretName?: string;
  /** While reconciliation is paused, the `Kind/name` of the only object that is still written. */
  readonly only?: string;
  /** Why the objects could not be built. */
  readonly problems?: pulumi.dynamic.CheckFailure[];
}

interface ObjectSetOutputs extends ObjectSetInputs {
  readonly fingerprints: Fingerprints;
  /** False after a failure. It is stored as an output, because a refresh makes Pulumi forget the failure. */
  readonly converged: boolean;
}

function setOf(
  inputs: ObjectSetInputs,
  kinds: readonly Kind[],
  objects = { ...inputs.objects, ...inputs.secrets },
): ObjectSet {
  const { owner, namespace, secretName, only } = inputs;
  return {
    owner,
    namespace,
    secretName,
    kinds,
    objects: Object.values(objects).filter((object) => !only || idOf(object) === only),
  };
}

/**
 * Returns an error with an ID and properties, which makes Pulumi save the failed resource for destroy and the next
 * `up`.
 */
export function partialFailure(error: unknown, id: string, outputs: object): Error {
  const properties = { ...outputs, converged: false };
  return Object.assign(new Error(messageOf(error)), { id, properties, reasons: [messageOf(error)] });
}

async function waitForDeletions(client: KubeClient, set: ObjectSet, timeoutSeconds: number): Promise<void> {
  const leaving = async (): Promise<string | undefined> => {
    const live = (await readAdoptable(client, set)).find((object) => object?.metadata.deletionTimestamp);
    return live && `${live.metadata.name} is held by ${live.metadata.finalizers?.join(", ")}`;
  };
  // The first check runs outside the wait, so that an object not owned by this stack fails at once instead of timing
  // out.
  if (await leaving()) await waitUntil("the deletion of an earlier object", timeoutSeconds, leaving);
}

/**
 * Warns about each HTTPRoute that its Gateway has not accepted. That is no failure, because the Gateway is usually
 * someone else's to change, and the route starts to work as soon as they do.
 */
async function warnAboutRoutes(client: KubeClient, set: ObjectSet, waitSeconds: number): Promise<void> {
  const routes = set.objects.filter(({ kind }) => kind === HTTP_ROUTE.kind);
  let answers: NotAccepted[] = [];
  await waitUntil("the Gateway", waitSeconds, async () => {
    const live = await Promise.all(routes.map(({ metadata }) => client.get(HTTP_ROUTE, metadata)));
    answers = live.flatMap((route) => (route && whyNotAccepted(route)) ?? []);
    return answers.find(({ pendingUntil }) => pendingUntil)?.message;
  }).catch(() => undefined);
  // A dynamic provider cannot log to the engine, but Pulumi shows what it prints.
  for (const { message } of answers) process.stderr.write(`warning: in the namespace ${set.namespace}, ${message}\n`);
}

/**
 * Warns about each Deployment that matches its spec, but is stuck. That is no failure, because the stack's jobs wait
 * for its history servers, and a dead one must not hold back their changes.
 */
async function warnAboutPods(client: KubeClient, set: ObjectSet): Promise<void> {
  const wanted = set.objects.filter(({ kind }) => kind === DEPLOYMENT.kind);
  for (const live of await Promise.all(wanted.map(({ metadata }) => client.get(DEPLOYMENT, metadata)))) {
    const verdict = live?.spec!.replicas ? await checkDeployment(client, live, HISTORY_SERVER_WORKLOAD) : undefined;
    if (isFault(verdict))
      process.stderr.write(
        `warning: a history server in ${set.namespace} is unhealthy: ${verdict.cause}. To repair it, ${verdict.remedy}\n`,
      );
  }
}

async function converge(
  id: string,
  inputs: ObjectSetInputs,
  kinds: readonly Kind[],
  known: Fingerprints,
): Promise<ObjectSetOutputs> {
  const client = await connect(inputs.cluster, inputs.groupPrefix);
  const set = setOf(inputs, kinds);
  await waitForDeletions(client, set, inputs.timeoutSeconds);
  let fingerprints = known;
  try {
    fingerprints = { ...(inputs.only && known), ...(await applySet(client, set, known)) };
    if (!inputs.only) await pruneSet(client, set);
    const deployments = set.objects.filter(({ kind }) => kind === DEPLOYMENT.kind).map(({ metadata }) => metadata);
    await waitForRollouts(client, deployments, inputs);
    await warnAboutRoutes(client, set, Math.min(GATEWAY_WAIT_SECONDS, inputs.timeoutSeconds));
    return { ...inputs, fingerprints, converged: true };
  } catch (error) {
    throw partialFailure(error, id, { ...inputs, fingerprints });
  }
}

async function observe(outputs: ObjectSetOutputs, kinds: readonly Kind[]): Promise<ObjectSetInputs> {
  const { fingerprints, converged, ...inputs } = outputs;
  const client = await connect(inputs.cluster, inputs.groupPrefix);
  await Promise.all([warnAboutRoutes(client, setOf(inputs, kinds), 0), warnAboutPods(client, setOf(inputs, kinds))]);
  const current = async (objects: Record<string, KubeObject>): Promise<Record<string, KubeObject>> => {
    const found = await observeSet(client, setOf(inputs, kinds, objects), fingerprints);
    const unread = Object.entries(objects).filter(([id]) => inputs.only && id !== inputs.only);
    return Object.fromEntries([...unread, ...found.map((object) => [idOf(object), object] as const)]);
  };
  // Pulumi's encoder fails on undefined.
  return asJson({
    ...inputs,
    objects: await current(inputs.objects),
    secrets: inputs.secrets && (await current(inputs.secrets)),
  });
}

/** During a preview, an unknown value arrives as a string whatever its type, so `problems` may not be an array. */
function failuresOf({ problems }: ObjectSetInputs): pulumi.dynamic.CheckFailure[] {
  return Array.isArray(problems) ? problems : [];
}

/**
 * Returns a provider for sets of objects. `kinds` lists every kind that a set may hold, in the order in which to apply
 * them.
 */
export function objectSetProvider(
  kinds: readonly Kind[],
): pulumi.dynamic.ResourceProvider<ObjectSetInputs, ObjectSetOutputs> {
  return {
    check: (olds, news) => Promise.resolve({ inputs: news, failures: failuresOf(news) }),

    // When `changes` is undefined, the Pulumi engine compares the inputs itself, field by field.
    diff(id, olds, news) {
      const replaces = (["name", "namespace", "groupPrefix"] as const).filter((key) => olds[key] !== news[key]);
      return Promise.resolve({ replaces, deleteBeforeReplace: true, changes: olds.converged ? undefined : true });
    },

    async create(inputs) {
      const id = `${inputs.namespace}/${inputs.name}`;
      return { id, outs: await converge(id, inputs, kinds, {}) };
    },

    update: async (id, olds, news) => ({ outs: await converge(id, news, kinds, olds.fingerprints) }),

    // The outputs keep the declared objects. The inputs report the live objects, which the next diff starts from.
    async read(id, props) {
      // After a failed update Pulumi keeps the old inputs, and encrypts a refreshed input only if the old one was
      // secret. A secret that the update added would be stored and shown in the clear, so no inputs are reported.
      if (!props!.converged) return { id, props };
      return { id, props, inputs: (await observe(props!, kinds)) as ObjectSetOutputs };
    },

    async delete(id, props) {
      await pruneSet(await connect(props.cluster, props.groupPrefix), setOf(props, kinds, {}));
    },
  };
}
