// Tells a namespace that is finishing its deletion from one that is stuck, by the conditions that Kubernetes gives it.
import type { V1Namespace } from "@kubernetes/client-node";
import type { Stored } from "../api/kinds";

/** How long a deletion may take when nothing but pods and volumes remain. */
export const DELETION_SECONDS = 300;
/** A controller that is running removes its finalizer within this time, and an API that is restarting is back. */
const OBSTACLE_SECONDS = 30;
/** Kubernetes removes these by itself, once the pods have stopped and the cloud has released what they used. */
const OWN_FINALIZER = /^(foregroundDeletion|orphan|kubernetes|(.+\.)?(kubernetes|k8s)\.io\/.+)$/;

type Namespace = Stored<V1Namespace>;

interface Obstacle {
  /** When it arose, if that was after the deletion began. */
  readonly since?: string;
  /** For how long it is waited for. */
  readonly seconds: number;
  readonly text: string;
}

function conditionOf({ status }: Namespace, type: string): { message?: string; lastTransitionTime?: string } {
  return status?.conditions?.find((each) => each.type === type && each.status === "True") ?? {};
}

/** The condition's message is like "Some resources are remaining: pods. has 2 resource instances". */
function listCommand(namespace: Namespace): string {
  const kinds = conditionOf(namespace, "NamespaceContentRemaining").message?.match(/\S+(?= has \d+ resource)/g);
  const names = kinds?.map((kind) => kind.replace(/\.$/, "")) ?? ["all"];
  return `\`kubectl get ${names.join(",")} --namespace ${namespace.metadata.name}\``;
}

function silentApis(namespace: Namespace): Obstacle[] {
  const { message, lastTransitionTime: since } = conditionOf(namespace, "NamespaceDeletionDiscoveryFailure");
  const text = `an API does not answer (${message}). Repair or delete what \`kubectl get apiservices\` shows as not available`;
  return message ? [{ since, seconds: OBSTACLE_SECONDS, text }] : [];
}

function foreignFinalizers(namespace: Namespace): Obstacle[] {
  const { message, lastTransitionTime } = conditionOf(namespace, "NamespaceFinalizersRemaining");
  const obstacle = (finalizers: readonly string[], held: string, since?: string): Obstacle[] => {
    const names = finalizers.filter((each) => !OWN_FINALIZER.test(each)).join(", ");
    const text = `the finalizer ${names} holds ${held}. Start the controller that removes it, or remove it by hand`;
    return names ? [{ since, seconds: OBSTACLE_SECONDS, text }] : [];
  };
  const ofContent = message?.match(/\S+(?= in \d+ resource)/g) ?? [];
  return [
    ...obstacle(ofContent, `objects that ${listCommand(namespace)} shows`, lastTransitionTime),
    ...obstacle(
      [...(namespace.metadata.finalizers ?? []), ...(namespace.spec?.finalizers ?? [])],
      "the Namespace itself",
    ),
  ];
}

function remainingContent(namespace: Namespace): Obstacle {
  const messages = [
    "NamespaceDeletionContentFailure",
    "NamespaceContentRemaining",
    "NamespaceFinalizersRemaining",
  ].flatMap((type) => conditionOf(namespace, type).message ?? []);
  const remedy = `See what is left with ${listCommand(namespace)}. A pod on a lost node stays until its Node is deleted`;
  return { seconds: DELETION_SECONDS, text: [...messages, remedy].join(". ") };
}

/** Returns what holds a namespace that is stuck in its deletion, and the remedy. */
export function stuckReason(namespace: Namespace, now: number): string | undefined {
  const { name, deletionTimestamp } = namespace.metadata;
  if (!deletionTimestamp) return undefined;
  const obstacle = [...silentApis(namespace), ...foreignFinalizers(namespace), remainingContent(namespace)].find(
    ({ since = deletionTimestamp, seconds }) => now - Date.parse(since) >= seconds * 1000,
  );
  return obstacle && `the namespace ${name} has been Terminating since ${deletionTimestamp}: ${obstacle.text}`;
}
