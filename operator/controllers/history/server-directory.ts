import { SPARK_HISTORY_SERVER, type StoredHistoryServer } from "../../api/history-server/kind";
import type { OperatorSettings } from "../../api/install/settings";
import { InvalidInput, orInvalid } from "../../api/invalid-input";
import { byAge } from "../../api/kinds";
import { collectorChecksum, groupsOf, parseServerSpec, reservedNamespaces } from "../../core/history";
import type { KubeClient, ObjectRef } from "../../kube/client";
import type { Runtime } from "../../runtime/cache";
import type { JobScope } from "../../runtime/job-scope";
import { keyOf } from "../../runtime/keys";
import { ResourceCache, type Summary } from "../../runtime/resource-cache";

const CACHE_BUDGET = 2 ** 21;

export interface ParsedServer extends StoredHistoryServer {
  /** Why the spec is invalid. If this is undefined, `spec` is in canonical form. */
  readonly specError?: InvalidInput;
  /** The namespaces whose event logs the server asks to collect. */
  readonly reservedNamespaces: readonly string[];
}

interface Permitted {
  /** The namespaces whose event logs the server asks for, and that the stack permits it to collect. */
  readonly permitted: readonly string[];
}

/** Tracks every history server, and decides which one collects each namespace's event logs. */
export class ServerDirectory {
  readonly cache: ResourceCache<StoredHistoryServer, Permitted>;

  constructor(
    private readonly scope: JobScope,
    readonly settings: OperatorSettings,
  ) {
    this.cache = new ResourceCache({
      kind: SPARK_HISTORY_SERVER,
      namespaces: scope.watched,
      groupPrefix: settings.groupPrefix,
      budget: CACHE_BUDGET,
      summarise: (stored): Permitted => {
        const server = parseServer(stored);
        return { permitted: server.reservedNamespaces.filter((each) => !this.whyNotPermitted(server, each)) };
      },
    });
  }

  start(runtime: Runtime): Promise<void> {
    return this.cache.start(runtime);
  }

  async load(client: KubeClient, ref: ObjectRef): Promise<ParsedServer | undefined> {
    const stored = await this.cache.load(client, ref);
    return stored && parseServer(stored);
  }

  /** Returns the server that collects the namespace's logs. */
  async loadCollector(client: KubeClient, namespace: string): Promise<ParsedServer | undefined> {
    const collector = this.collectorFor(namespace);
    const server = collector && (await this.load(client, collector.metadata));
    // The server that was loaded may be newer than its summary.
    return server?.reservedNamespaces.includes(namespace) && !this.whyNotAllowed(server, namespace)
      ? server
      : undefined;
  }

  /**
   * Chooses the server that collects the namespace's logs. If several reserve it, the oldest wins, so that a mistake in
   * a new server cannot take the logs from a working one.
   */
  private collectorFor(namespace: string): Summary | undefined {
    return [...this.cache.values()]
      .filter(
        ({ metadata, permitted }) => permitted.includes(namespace) && !this.unservedOf(metadata.namespace, namespace),
      )
      .sort(byAge)[0];
  }

  /** Returns the reasons why the server does not get all the logs that it asks for. */
  reservationProblems(server: ParsedServer): string[] {
    return server.reservedNamespaces.flatMap((namespace) => {
      const holder = this.collectorFor(namespace);
      const isTaken = holder !== undefined && holder.metadata.uid !== server.metadata.uid;
      const conflict = isTaken
        ? `${keyOf(holder.metadata)} already collects the event logs of ${namespace}: turn eventLog.enabled off in one`
        : [];
      return this.whyNotAllowed(server, namespace) ?? conflict;
    });
  }

  private unservedOf(...namespaces: string[]): string | undefined {
    return namespaces.find((each) => !this.scope.includes(each));
  }

  private whyNotAllowed(server: ParsedServer, namespace: string): string | undefined {
    const unserved = this.unservedOf(server.metadata.namespace, namespace);
    return unserved ? `${unserved} is not a job namespace` : this.whyNotPermitted(server, namespace);
  }

  /**
   * Returns why the server may not collect from the namespace. A server reads the logs and adds its jars to the
   * drivers, so collecting from another namespace needs the stack's permission.
   */
  private whyNotPermitted(server: ParsedServer, namespace: string): string | undefined {
    const { metadata } = server;
    if (namespace === metadata.namespace || this.settings.logCollectorNamespaces.includes(metadata.namespace))
      return undefined;
    const grants = (this.settings.logCollectors ?? []).filter(
      (grant) => keyOf(grant) === keyOf(metadata) && grant.namespaces.includes(namespace),
    );
    if (grants.length === 0)
      return `collecting from ${namespace} needs this server in the stack's operator.logCollectors, or ${metadata.namespace} in operator.logCollectorNamespaces`;
    // Users in the server's namespace can edit even a server that the stack declares.
    if (grants.some(({ checksum }) => !checksum || checksum === collectorChecksum(server))) return undefined;
    return `collecting from ${namespace} needs extraJars, s3Bucket and the log directory as the stack declares them: undo the edit, or run \`pulumi up --refresh\``;
  }
}

function parseServer(stored: StoredHistoryServer): ParsedServer {
  const known = orInvalid(() => {
    const server = { ...stored, spec: parseServerSpec(stored.spec) };
    return { ...server, reservedNamespaces: reservedNamespaces(server, groupsOf(server)) };
  });
  return known instanceof InvalidInput ? { ...stored, specError: known, reservedNamespaces: [] } : known;
}
