import type { V1Pod } from "@kubernetes/client-node";
import { InvalidInput, refuse } from "../../api/invalid-input";
import {
  CONFIG_MAP,
  DISRUPTION_BUDGET,
  isOwnedBy,
  POD,
  SERVICE,
  VOLUME_CLAIM,
  type Kind,
  type Stored,
  type StoredMeta,
} from "../../api/kinds";
import { ANNOTATIONS, labelsOf } from "../../api/labels";
import { SPARK_APPLICATION } from "../../api/spark-application/kind";
import type { PodGroup } from "../../build/submission/build-gang";
import type { Submission } from "../../build/submission/build-submission";
import { hasCode, isAlreadyExists, isRefusal } from "../../kube/api-error";
import type { KubeClient, Manifest } from "../../kube/client";
import { isOurSubmission } from "./submission-id";

type Result = "launched" | "superseded" | "deleted";

export interface Launch {
  readonly application: StoredMeta;
  readonly submission: Submission;
  readonly submissionId: string;
  readonly specHash: string;
  /** Of all that the submission was built from, which is more than the spec. */
  readonly inputsHash: string;
  /** No pass, of this leader or an earlier one, can have begun this run. */
  readonly isUntried: boolean;
  readonly onDriver: (pod: Stored<V1Pod>) => void;
}

/**
 * Creates a run's objects, each exactly once however often it is called. Gives "superseded" if an earlier call began
 * the run from another spec.
 */
export async function launch(client: KubeClient, run: Launch): Promise<Result> {
  const { configMaps, claims, budget, group, pod, service } = run.submission;
  const [first, ...others] = configMaps;
  const annotations = {
    ...first!.metadata!.annotations,
    [ANNOTATIONS.contentHash]: `${run.specHash}/${run.inputsHash}`,
  };
  const earlier = await createOnce(
    client,
    CONFIG_MAP,
    { ...first, metadata: { ...first!.metadata, annotations } },
    run,
  );
  const verdict = earlier && (await judgeEarlierStart(client, earlier, run));
  if (verdict) return verdict;

  for (const configMap of others) await createOnce(client, CONFIG_MAP, configMap, run);
  for (const claim of claims) await createOnce(client, VOLUME_CLAIM, claim, run);
  if (budget) await createOnce(client, DISRUPTION_BUDGET, budget, run);
  if (group) await createGroup(client, group, run);
  if (!(await createDriver(client, pod, run))) return "deleted";
  await createOnce(client, SERVICE, service, run);
  return "launched";
}

/**
 * Says whether there is a driver. Deleting the application takes an earlier try's objects with it, and this try would
 * make them again. So it asks, in this order: a pod that is absent while its application still exists has never been.
 */
async function createDriver(client: KubeClient, pod: V1Pod, run: Launch): Promise<boolean> {
  if (!run.isUntried) {
    const earlier = await client.get(POD, pod.metadata!);
    if (earlier?.metadata.labels?.[labelsOf(client).submissionId] === run.submissionId) return true;
    const { uid, deletionTimestamp } = (await client.get(SPARK_APPLICATION, run.application))?.metadata ?? {};
    if (uid !== run.application.uid || deletionTimestamp) return false;
  }
  await createOnce(client, POD, pod, run);
  return true;
}

async function createGroup(client: KubeClient, { kind, object }: PodGroup, run: Launch): Promise<void> {
  await createOnce(client, kind, object, run).catch((error: unknown) => {
    if (!hasCode(error, 404)) throw error;
    refuse(
      "spec.batchScheduler",
      undefined,
      `needs PodGroups of ${kind.apiVersion}, which the cluster lacks: install the scheduler`,
    );
  });
}

/** Undefined if this call should carry on from where the earlier one stopped. */
async function judgeEarlierStart(client: KubeClient, configMap: StoredMeta, run: Launch): Promise<Result | undefined> {
  const [specHash, inputsHash] = configMap.annotations?.[ANNOTATIONS.contentHash]?.split("/") ?? [];
  if (specHash !== run.specHash) return "superseded";
  // The Service is made after the pod. So it proves that the driver began, even if its pod has since been deleted.
  if (await client.get(SERVICE, run.submission.service.metadata!)) return "launched";
  // A new pod would not fit the earlier ConfigMap.
  if (inputsHash !== run.inputsHash && !(await client.get(POD, run.submission.pod.metadata!))) return "superseded";
  return undefined;
}

/** Gives the metadata of the object if an earlier pass of this run had made it already. */
async function createOnce<Model extends Manifest>(
  client: KubeClient,
  kind: Kind,
  object: Model,
  run: Launch,
): Promise<StoredMeta | undefined> {
  try {
    const created = await client.create(kind, object, { fieldValidation: "Strict" });
    if (kind === POD) run.onDriver(created);
    return undefined;
  } catch (error) {
    // A full quota is reported before a taken name, and our own earlier object may be what fills it.
    const existing = isAlreadyExists(error) || isRefusal(error) ? await client.get(kind, object.metadata!) : undefined;
    if (!existing) throw error;
    if (existing.metadata.labels?.[labelsOf(client).submissionId] === run.submissionId) return existing.metadata;
    if (!isOwnedBy(existing.metadata, run.application)) throw nameTaken(kind, existing.metadata, run.application);
    await clearAway(client, kind, existing.metadata);
    throw new Error(`an earlier ${kind.kind} ${existing.metadata.name} is still there`, { cause: error });
  }
}

/** A leftover of the application's, or a former leader's late write. The next pass adopts a driver of Kubeflow's. */
async function clearAway(client: KubeClient, kind: Kind, object: StoredMeta): Promise<void> {
  const submissionId = object.labels?.[labelsOf(client).submissionId] ?? "";
  if (kind !== POD || isOurSubmission(submissionId)) await client.delete(kind, object);
}

function nameTaken({ kind }: Kind, existing: StoredMeta, application: StoredMeta): Error {
  const isOfDeletedNamesake = existing.ownerReferences?.some(
    (owner) =>
      owner.kind === SPARK_APPLICATION.kind && owner.name === application.name && owner.uid !== application.uid,
  );
  if (existing.deletionTimestamp || isOfDeletedNamesake)
    return new Error(`an earlier ${kind} ${existing.name} is still there`);
  return new InvalidInput([
    { message: `${kind} "${existing.name}" exists and is not this run's: delete it, or use another name` },
  ]);
}
