// A set-up Job's service account, RBAC and script form an object set, which is kept as declared. The Job itself is not.
// The state remembers that it succeeded, so a Job that is deleted afterwards does not run again.
import type * as pulumi from "@pulumi/pulumi";
import { contentHash } from "../../operator/api/content-hash";
import { CONFIG_MAP, JOB, ROLE, ROLE_BINDING, SERVICE_ACCOUNT, type KubeObject } from "../../operator/api/kinds";
import { ANNOTATIONS } from "../../operator/api/labels";
import { ignoreForbidden } from "../../operator/kube/api-error";
import type { KubeClient } from "../../operator/kube/client";
import { connect } from "../../operator/kube/connect";
import { pruneSet } from "../../operator/kube/object-set";
import { secretValues, shownTail } from "./job-log";
import { runJob } from "./job-run";
import { changedSources, checksumsOf, readSource, sourcesOf, type Checksums, type FoundSource } from "./job-sources";
import { objectSetProvider, partialFailure, type ObjectSetInputs } from "./object-set-provider";

const objectSet = objectSetProvider([SERVICE_ACCOUNT, ROLE, ROLE_BINDING, CONFIG_MAP]);

interface Success {
  readonly hash: string;
  readonly sources: Checksums;
}

interface JobInputs extends ObjectSetInputs {
  readonly job: KubeObject;
  /** The sources that changed since the last run. Only a refresh sets this input, so that the change shows as drift. */
  readonly changedSinceLastRun?: string[];
}

type SetOutputs = Parameters<NonNullable<ReturnType<typeof objectSetProvider>["delete"]>>[1];
type JobOutputs = SetOutputs & JobInputs & { readonly lastRun?: Success };

function sourceReads(client: KubeClient, { job, objects, namespace }: JobInputs): Promise<FoundSource[]>[] {
  return sourcesOf(job, Object.keys(objects)).map((source) => readSource(client, namespace, source));
}

async function runIfDue(inputs: JobInputs, lastRun?: Success): Promise<Success> {
  const { job, owner, timeoutSeconds } = inputs;
  const client = await connect(inputs.cluster, inputs.groupPrefix);
  const readSources = async (): Promise<FoundSource[]> => (await Promise.all(sourceReads(client, inputs))).flat();
  const before = await readSources();
  const hash = job.metadata.annotations![ANNOTATIONS.contentHash]!;
  const sources = checksumsOf(before);
  if (lastRun?.hash === hash && changedSources(lastRun.sources, sources).length === 0) return lastRun;

  const failure = await runJob(client, { job, owner, timeoutSeconds, id: contentHash([hash, sources]) });
  // The sources are read again, because the pod may have waited for a Secret that was created after the run began.
  const after = await readSources();
  if (!failure) return { hash, sources: { ...checksumsOf(after), ...sources } };
  const tail = shownTail(failure.log, secretValues([...before, ...after]));
  throw new Error(tail ? `${failure.message}. The end of its log:\n${tail}` : failure.message);
}

async function finish(id: string, { lastRun, ...outputs }: JobOutputs): Promise<JobOutputs> {
  try {
    return { ...outputs, lastRun: await runIfDue(outputs, lastRun) };
  } catch (error) {
    throw partialFailure(error, id, outputs);
  }
}

/**
 * Returns the sources that changed since the last run. A source that may not be read counts as unchanged, so that a
 * preview needs no access to an admin's password.
 */
async function changedSince(lastRun: Success, inputs: JobInputs): Promise<string[]> {
  const reads = sourceReads(await connect(inputs.cluster, inputs.groupPrefix), inputs);
  const found = await Promise.all(reads.map(async (read) => (await read.catch(ignoreForbidden)) ?? []));
  return changedSources(lastRun.sources, checksumsOf(found.flat()));
}

export const setupJobProvider: pulumi.dynamic.ResourceProvider<JobInputs, JobOutputs> = {
  check: async (olds, news) => ({ ...(await objectSet.check!(olds, news)), inputs: news }),

  diff: (id, olds, news) => objectSet.diff!(id, olds, news),

  async create(inputs) {
    const { id, outs } = await objectSet.create(inputs);
    return { id, outs: await finish(id, outs as JobOutputs) };
  },

  async update(id, olds, news) {
    // The object set saves its inputs as outputs even when it fails, so passing `lastRun` in keeps the last success.
    const { outs } = await objectSet.update!(id, olds, { ...news, ...(olds.lastRun && { lastRun: olds.lastRun }) });
    return { outs: await finish(id, outs as JobOutputs) };
  },

  async read(id, props) {
    const { lastRun, ...outputs } = props!;
    const inputs = (await objectSet.read!(id, outputs)).inputs as JobOutputs | undefined;
    if (!inputs) return { id, props };
    const changed = lastRun ? await changedSince(lastRun, outputs) : [];
    return { id, props, inputs: changed.length > 0 ? { ...inputs, changedSinceLastRun: changed } : inputs };
  },

  async delete(id, props) {
    const { cluster, groupPrefix, owner, namespace } = props;
    await pruneSet(await connect(cluster, groupPrefix), { owner, namespace, kinds: [JOB], objects: [] });
    await objectSet.delete!(id, props);
  },
};
