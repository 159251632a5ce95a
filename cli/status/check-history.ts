import { prefixedKind } from "../../operator/api/group-prefix";
import { SPARK_HISTORY_SERVER, type StoredHistoryServer } from "../../operator/api/history-server/kind";
import { InvalidInput, orInvalid } from "../../operator/api/invalid-input";
import { DEPLOYMENT, groupOf } from "../../operator/api/kinds";
import { isStackOwned } from "../../operator/api/ownership";
import { drifted, isFault, type Fault, type Verdict } from "../../operator/core/health";
import { groupsOf, parseServerSpec } from "../../operator/core/history";
import { hasCode, ignoreNotFound } from "../../operator/kube/api-error";
import type { KubeClient } from "../../operator/kube/client";
import { checkDeployment, HISTORY_SERVER_WORKLOAD, serviceFault } from "../../operator/kube/health";
import { attempt, subjectOf, together, type Check } from "./check";
import { checkNamedRoute } from "./check-routes";

/** The reasons of `Ready` that the Deployments show more promptly, and also while no operator runs. */
const ABOUT_PODS = ["RollingOut", "Missing", "ScaledToZero"];
/** How long a server's startup probe waits. */
const START_MS = 10 * 60_000;
/** What the operator writes about a server that is not merely starting. */
const FAILING = /is forbidden|exited with code|scaled to zero|ImagePull/;

export function checkHistoryServers(client: KubeClient, namespace: string): Promise<Check[]> {
  return attempt({ scope: "install", topic: "history server", subject: `${namespace}/*` }, async () => {
    const servers = (await client.list(SPARK_HISTORY_SERVER, { namespace }).catch(ignoreNotFound)) ?? [];
    return together(
      ...servers
        .filter(({ metadata }) => !metadata.deletionTimestamp)
        .map((each) => checkServer(client, { ...each, groupPrefix: client.groupPrefix })),
    );
  });
}

function checkServer(client: KubeClient, server: StoredHistoryServer): Promise<Check[]> {
  const { metadata, status } = server;
  const scope = isStackOwned(metadata, client) ? "install" : "jobs";
  const spec = orInvalid(() => parseServerSpec(server.spec));
  const groups = spec instanceof InvalidInput ? [] : orInvalid(() => groupsOf({ ...server, spec }));
  const known = groups instanceof InvalidInput ? [] : groups;
  const running = known.filter(({ replicas }) => replicas > 0);
  const judge = async (): Promise<Verdict> => {
    if (server.spec.clusterOperation?.reconciliationPaused) return "its reconciliation is paused";
    if (known.length > 0 && running.length === 0) return "it is stopped";
    return reportedFault(server) ?? judgePods(client, server, running);
  };
  const routed = running.filter(({ name }) => status?.urls?.some((each) => each.name === name));
  return together(
    attempt({ scope, topic: "history server", subject: subjectOf(metadata) }, judge),
    ...routed.map(({ objectName: name }) => checkNamedRoute(client, { namespace: metadata.namespace, name }, scope)),
  );
}

function notReady({
  status,
}: StoredHistoryServer): { reason: string; message: string; lastTransitionTime: string } | undefined {
  return status?.conditions?.find(({ type, status }) => type === "Ready" && status === "False");
}

function faultOf({ metadata, groupPrefix }: StoredHistoryServer, cause: string): Fault {
  const kind = `${SPARK_HISTORY_SERVER.plural}.${groupOf(prefixedKind(SPARK_HISTORY_SERVER, { groupPrefix }))}`;
  const remedy = `correct the server's spec or what it names. See \`kubectl describe ${kind} ${metadata.name} --namespace ${metadata.namespace}\``;
  return { reason: "HistoryServerDown", cause, remedy };
}

/** Returns a fault that only the operator can see, such as a volume that refuses logs. */
function reportedFault(server: StoredHistoryServer): Fault | undefined {
  const condition = notReady(server);
  const isCurrent = server.status?.observedGeneration === server.metadata.generation;
  if (!condition || !isCurrent || ABOUT_PODS.includes(condition.reason)) return undefined;
  return faultOf(server, condition.message);
}

async function judgePods(
  client: KubeClient,
  server: StoredHistoryServer,
  groups: readonly { objectName: string }[],
): Promise<Verdict> {
  const { namespace } = server.metadata;
  try {
    const verdicts = await Promise.all(
      groups.map(({ objectName: name }) => judgeGroup(client, server, { namespace, name })),
    );
    // A group's extra pod for cleaning has a Deployment that only the operator's message names.
    const cleaner = notReady(server)?.message.includes(".cleaner") ? judgeByStatus(server) : undefined;
    return [...verdicts, cleaner].find(isFault) ?? verdicts[0] ?? judgeByStatus(server);
  } catch (error) {
    if (!hasCode(error, 403)) throw error;
    return judgeByStatus(server);
  }
}

async function judgeGroup(
  client: KubeClient,
  server: StoredHistoryServer,
  ref: { namespace: string; name: string },
): Promise<Verdict> {
  const deployment = await client.get(DEPLOYMENT, ref);
  // The server's own object is created a moment before its Deployment, and the operator restores a user's at once.
  if (!deployment && (!server.status || !isStackOwned(server.metadata, client))) return judgeByStatus(server);
  if (!deployment) return drifted("HistoryServerDown", `the Deployment ${ref.name} does not exist`);
  return (
    (await serviceFault(client, ref.name, deployment, "HistoryServerDown")) ??
    checkDeployment(client, deployment, HISTORY_SERVER_WORKLOAD)
  );
}

/** Goes by what the operator last wrote, for a user who may not read Deployments. */
function judgeByStatus(server: StoredHistoryServer): Verdict {
  const condition = notReady(server);
  if (server.status && !condition) return "the operator reports it as ready";
  const { message = "no operator has picked it up", lastTransitionTime = server.metadata.creationTimestamp! } =
    condition ?? {};
  const isStarting = Date.now() - Date.parse(lastTransitionTime) < START_MS && !FAILING.test(message);
  return isStarting ? `it is starting: ${message}` : faultOf(server, message);
}
