import type * as pulumi from "@pulumi/pulumi";
import type { Kind } from "../../operator/api/kinds";
import type { StoredApplication } from "../../operator/api/spark-application/kind";
import { isFinished, stateOf } from "../../operator/api/spark-application/status";
import { connect, type Connection } from "../../operator/kube/connect";
import { waitUntil } from "../../operator/kube/wait-until";
import { DynamicResource, type Inputs } from "./dynamic-resource";

interface ResultInputs {
  readonly cluster: Connection;
  readonly kind: Kind<StoredApplication>;
  readonly namespace: string;
  readonly name: string;
  readonly timeoutSeconds: number;
  /** The wait is repeated when any of these changes. */
  readonly triggers: unknown[];
}

async function awaitCompletion(inputs: ResultInputs): Promise<ResultInputs> {
  const { cluster, kind, namespace, name, timeoutSeconds } = inputs;
  const client = await connect(cluster);
  const title = `SparkApplication ${namespace}/${name}`;
  let failure: string | undefined;
  await waitUntil(`the end of ${title}`, timeoutSeconds, async () => {
    const application = await client.get(kind, { namespace, name });
    if (!application) return void (failure = "it was deleted");
    const { metadata, status } = application;
    if (!status || status.observedGeneration !== metadata.generation) return "the operator has not reconciled it yet";
    const { state, errorMessage } = status.applicationState!;
    if (state === "FAILED") failure = errorMessage ?? state;
    return isFinished(stateOf(status)) ? undefined : [`it is ${state}`, errorMessage].filter(Boolean).join(": ");
  });
  if (failure) throw new Error(`${title} failed: ${failure}`);
  return inputs;
}

export const applicationResultProvider: pulumi.dynamic.ResourceProvider<ResultInputs, ResultInputs> = {
  create: async (inputs) => ({ id: `${inputs.namespace}/${inputs.name}`, outs: await awaitCompletion(inputs) }),
  update: async (id, olds, news) => ({ outs: await awaitCompletion(news) }),
};

/**
 * Waits for an application to finish. It is a separate resource, so that a failed or timed-out wait never resubmits the
 * application.
 */
export class ApplicationResult extends DynamicResource {
  constructor(name: string, args: Inputs<ResultInputs>, opts?: pulumi.CustomResourceOptions) {
    super("ApplicationResult", name, { ...args }, opts);
  }
}
