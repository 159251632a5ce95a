import type * as pulumi from "@pulumi/pulumi";
import type { Kind } from "../../operator/api/kinds";
import type { StoredApplication } from "../../operator/api/spark-application/kind";
import { probeApplication } from "../../operator/core/health";
import { connect, type Connection } from "../../operator/kube/connect";
import { waitUntil } from "../../operator/kube/wait-until";
import { DynamicResource, type Inputs } from "./dynamic-resource";

interface ProbeInputs {
  readonly cluster: Connection;
  readonly groupPrefix?: string;
  readonly kind: Kind<StoredApplication>;
  readonly namespace: string;
  readonly port: number;
  readonly timeoutSeconds: number;
  /** The probe is repeated when any of these changes. */
  readonly triggers: unknown[];
}

async function probe(inputs: ProbeInputs): Promise<ProbeInputs> {
  const { cluster, kind, namespace, port } = inputs;
  const client = await connect(cluster, inputs.groupPrefix);
  const application = probeApplication(client, namespace);
  const goal = `the API server to reach the webhook (open port ${port} from the control plane to the operator's pods, change webhook.port, or set webhook.enabled to false)`;
  await waitUntil(goal, inputs.timeoutSeconds, async () => {
    const { spec } = await client.create(kind, application, { dryRun: "All" });
    return spec.mode ? undefined : "the API server has not called it";
  });
  return inputs;
}

export const admissionProbeProvider: pulumi.dynamic.ResourceProvider<ProbeInputs, ProbeInputs> = {
  create: async (inputs) => ({ id: inputs.namespace, outs: await probe(inputs) }),
  update: async (id, olds, news) => ({ outs: await probe(news) }),
};

/** Blocks its dependants until a dry-run request comes back with the webhook's defaults. */
export class AdmissionProbe extends DynamicResource {
  constructor(name: string, args: Inputs<ProbeInputs>, opts?: pulumi.CustomResourceOptions) {
    super("AdmissionProbe", name, { ...args }, opts);
  }
}
