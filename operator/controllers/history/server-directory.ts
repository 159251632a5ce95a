import { SPARK_HISTORY_SERVER, type StoredHistoryServer } from "../../api/history-server/kind";
import type { OperatorSettings } from "../../api/install/settings";
import { InvalidInput, orInvalid } from "../../api/invalid-input";
import { byAge } from "../../api/kinds";
import { parseServerSpec } from "../../build/history/check";
import { groupsOf } from "../../build/history/groups";
import { reservedNamespaces } from "../../build/history/log-store";
import { Cache, viewInInstall, type Runtime } from "../../runtime/cache";
import type { JobScope } from "../../runtime/job-scope";
import { keyOf } from "../../runtime/keys";

export interface ParsedServer extends StoredHistoryServer {
  /** Why its spec cannot be used. Otherwise `spec` is in canonical form. */
  readonly refusal?: InvalidInput;
  /** The namespaces whose event logs it asks for. */
  readonly reservedNamespaces: readonly string[];
}

/** Every history server, whoever declared it, and which one each namespace's jobs log to. */
export class ServerDirectory {
  readonly cache: Cache<StoredHistoryServer, ParsedServer>;

  constructor(
    private readonly scope: JobScope,
    private readonly settings: OperatorSettings,
  ) {
    this.cache = new Cache({
      kind: SPARK_HISTORY_SERVER,
      namespaces: scope.watched,
      view: (stored) => parseServer(viewInInstall(settings)(stored)),
    });
  }

  start(runtime: Runtime): Promise<void> {
    return this.cache.start(runtime);
  }

  /** Of several that claim the namespace, the oldest, so that a mistake takes no logs from a working server. */
  collectorFor(namespace: string): ParsedServer | undefined {
    return [...this.cache.values()]
      .filter((server) => server.reservedNamespaces.includes(namespace) && !this.objectionTo(server, namespace))
      .sort(byAge)[0];
  }

  /** Why the server does not get all the logs that it asks for. */
  reservationProblems(server: ParsedServer): string[] {
    return server.reservedNamespaces.flatMap((namespace) => {
      const holder = this.collectorFor(namespace);
      const isTaken = holder !== undefined && holder.metadata.uid !== server.metadata.uid;
      const conflict = isTaken
        ? `${keyOf(holder.metadata)} already collects the event logs of ${namespace}: turn eventLog.enabled off in one`
        : [];
      return this.objectionTo(server, namespace) ?? conflict;
    });
  }

  /** A server reads what it collects, and puts its jars in the drivers, so other namespaces need the stack's word. */
  private objectionTo({ metadata }: ParsedServer, namespace: string): string | undefined {
    const outsider = [metadata.namespace, namespace].find((each) => !this.scope.includes(each));
    if (outsider) return `${outsider} is not a job namespace`;
    if (namespace === metadata.namespace || this.settings.logCollectorNamespaces.includes(metadata.namespace))
      return undefined;
    return `collecting from ${namespace} needs ${metadata.namespace} in the stack's operator.logCollectorNamespaces`;
  }
}

function parseServer(stored: StoredHistoryServer): ParsedServer {
  const known = orInvalid(() => {
    const server = { ...stored, spec: parseServerSpec(stored.spec) };
    return { ...server, reservedNamespaces: reservedNamespaces(server, groupsOf(server)) };
  });
  return known instanceof InvalidInput ? { ...stored, refusal: known, reservedNamespaces: [] } : known;
}
