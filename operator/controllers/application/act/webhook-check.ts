import { POD } from "../../../api/kinds";
import { labelsOf } from "../../../api/labels";
import { messageOf } from "../../../kube/api-error";
import type { KubeClient } from "../../../kube/client";

/** Returns a message if the API server cannot call the pod webhook, which a dry run shows. */
export async function podWebhookFailure(client: KubeClient, namespace: string): Promise<string | undefined> {
  const pod = {
    metadata: { namespace, generateName: "webhook-check-", labels: { [labelsOf(client).launched]: "true" } },
    spec: { containers: [{ name: "check", image: "check" }] },
  };
  const failure = await client.create(POD, pod, { dryRun: "All" }).then(() => "", messageOf);
  // Keep only the webhook's name. The rest of the message has addresses and ports, which change on every try.
  const webhook = /failed calling webhook "([-\w.]+\.sparkoperator\.k8s\.io)"/.exec(failure)?.[1];
  return (
    webhook && `executors cannot be created, as the API server cannot call the webhook ${webhook}: run \`pulumi up\``
  );
}
