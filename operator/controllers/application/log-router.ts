import { contentHash } from "../../api/content-hash";
import type { HistoryServerStatus } from "../../api/history-server/kind";
import { InvalidInput, refuse } from "../../api/invalid-input";
import { controlledBy, SECRET } from "../../api/kinds";
import { derivedName } from "../../api/names";
import { SPARK_APPLICATION, type Application } from "../../api/spark-application/kind";
import type { ApplicationSpec } from "../../api/spark-application/spec";
import { keysSecretName } from "../../build/history/credentials";
import { choosesOwnLogging, withEventLog } from "../../build/history/event-logging";
import { groupsOf } from "../../build/history/groups";
import { collectingGroup, logStoreOf } from "../../build/history/log-store";
import { resolveBucket } from "../../kube/resolve-bucket";
import type { Runtime } from "../../runtime/cache";
import { keyOf } from "../../runtime/keys";
import type { ParsedServer, ServerDirectory } from "../history/server-directory";
import { COLLECTING_LOGS } from "../history/server-status";

/** How long jobs wait for a new server to create their log directory. After that they run without. */
const PATIENCE_MS = 120_000;

export type LogRouting = { spec: ApplicationSpec; warnings: string[]; serverUrl?: string } | "wait";

/** Sends a job's event log to the history server of its namespace. A broken server costs the log, never the job. */
export class LogRouter {
  constructor(
    private readonly runtime: Runtime,
    private readonly servers: ServerDirectory,
  ) {}

  async route(application: Application, conf: Readonly<Record<string, string>>): Promise<LogRouting> {
    const server = this.servers.collectorFor(application.metadata.namespace);
    if (!server || choosesOwnLogging(conf)) return { spec: application.spec, warnings: [] };
    try {
      const resolved = await resolveBucket(this.runtime.client, server);
      const group = collectingGroup(resolved, groupsOf(resolved))!;
      const store = logStoreOf(resolved, group);
      if (server.status?.preparedDirectory !== store.id) {
        return this.isWorthWaitingFor(server, application)
          ? "wait"
          : refuse(store.uri, undefined, "has not been created yet");
      }
      const keysSecret = store.volume ? undefined : await this.keysFor(application, resolved);
      const serverUrl = publishedUrl(server.status, group.name);
      return {
        spec: withEventLog(application.spec, conf, { server: resolved, store, keysSecret }),
        warnings: [],
        serverUrl,
      };
    } catch (error) {
      if (!(error instanceof InvalidInput)) throw error;
      const warning = `this run keeps no event log for the history server ${keyOf(server.metadata)}: ${error.message}`;
      return { spec: application.spec, warnings: [warning] };
    }
  }

  private isWorthWaitingFor({ metadata, spec, status }: ParsedServer, job: Application): boolean {
    if (spec.clusterOperation?.stopped || spec.clusterOperation?.reconciliationPaused) return false;
    const condition = status?.conditions?.find(({ type }) => type === COLLECTING_LOGS);
    // A status that is behind says nothing of how long the server has been trying.
    const isCurrent = condition !== undefined && condition.observedGeneration === metadata.generation;
    const since = isCurrent ? condition.lastTransitionTime : job.metadata.creationTimestamp!;
    return this.runtime.now().getTime() - Date.parse(since) < PATIENCE_MS;
  }

  /** A pod reads Secrets of its own namespace only, so a job elsewhere gets a copy that goes when the job does. */
  private async keysFor(application: Application, server: ParsedServer): Promise<string | undefined> {
    const { metadata } = application;
    const { client } = this.runtime;
    const name = keysSecretName(server);
    if (!name) return undefined;
    const { ACCESS_KEY, SECRET_KEY } =
      (await client.get(SECRET, { namespace: server.metadata.namespace, name }))?.data ?? {};
    if (!ACCESS_KEY || !SECRET_KEY)
      throw new InvalidInput([{ message: `the Secret ${name} is missing, or lacks ACCESS_KEY or SECRET_KEY` }]);
    if (server.metadata.namespace === metadata.namespace) return name;
    const copy = {
      metadata: {
        name: derivedName(metadata.name, `log-keys-${contentHash(metadata.uid).slice(0, 8)}`),
        namespace: metadata.namespace,
        ownerReferences: [controlledBy(SPARK_APPLICATION, application)],
      },
      data: { ACCESS_KEY, SECRET_KEY },
    };
    await client.apply(SECRET, copy);
    return copy.metadata.name;
  }
}

function publishedUrl({ urls = [] }: HistoryServerStatus, group: string): string | undefined {
  return urls.find(({ name }) => name === group)?.url;
}
