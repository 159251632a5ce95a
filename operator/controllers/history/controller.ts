import type { V1Deployment, V1DeploymentSpec } from "@kubernetes/client-node";
import { contentHash } from "../../api/content-hash";
import { SPARK_HISTORY_SERVER } from "../../api/history-server/kind";
import type { OperatorSettings } from "../../api/install/settings";
import { InvalidInput } from "../../api/invalid-input";
import {
  controlledBy,
  DEPLOYMENT,
  HTTP_ROUTE,
  SECRET,
  type KubeObject,
  type Stored,
  type StoredMeta,
} from "../../api/kinds";
import { ANNOTATIONS, labelsOf } from "../../api/labels";
import { isRolledOut } from "../../api/object-status";
import {
  bucketHash,
  buildServer,
  collectingGroup,
  groupsOf,
  INGRESS_KEY,
  jarsHash,
  logStoreOf,
  ownSecretName,
  routeRequestOf,
  SERVER_KINDS,
  type BuiltServer,
} from "../../core/history";
import { checkRouteHost, checkRouteRequest } from "../../core/routes";
import { messageOf } from "../../kube/api-error";
import { applySet, pruneSet, type Fingerprints } from "../../kube/object-set";
import { isStackOwned, operatorOwner } from "../../api/ownership";
import { resolveBucket } from "../../kube/resolve-bucket";
import { rolloutBlocker } from "../../kube/rollout";
import { Cache, leanMeta, type Runtime } from "../../runtime/cache";
import { Controller, type Result } from "../../runtime/controller";
import type { JobScope } from "../../runtime/job-scope";
import { keyOf, refOf } from "../../runtime/keys";
import type { FaultMetrics, FaultSample } from "../shared/fault-metrics";
import type { RouteRegistry } from "../shared/route-registry";
import type { ParsedServer, ServerDirectory } from "./server-directory";
import { faultOf, serverStatus, type ConditionReason, type ServerObservation } from "./server-status";
import { readStoreFindings } from "./store-findings";

/** Secrets and buckets are not watched, so their changes are found by a periodic reconcile. */
const RESYNC_MS = 30_000;
const UNREADY_POLL_MS = 5000;

type ChildCache = Pick<Cache<unknown, { metadata: StoredMeta }>, "start" | "onChange" | "get">;

export interface HistoryControllerOptions {
  readonly settings: OperatorSettings;
  readonly scope: JobScope;
  readonly servers: ServerDirectory;
  readonly registry: RouteRegistry;
  readonly metrics: { readonly faults: FaultMetrics };
}

/** Leaves out the pod template, which users can make large. */
function viewDeployment({ metadata, spec, status }: Stored<V1Deployment>): Stored<V1Deployment> {
  return { metadata: leanMeta(metadata), spec: { replicas: spec!.replicas, selector: {}, template: {} }, status };
}

/** Returns the hashes of the settings with which the server last started. A new server has only its present ones. */
function verifiedHashes(server: ParsedServer, hasStarted: boolean): { verifiedJars: string; verifiedBucket: string } {
  const earlier = hasStarted ? undefined : server.status;
  return {
    verifiedJars: earlier?.verifiedJars ?? jarsHash(server.spec),
    verifiedBucket: earlier?.verifiedBucket ?? bucketHash(server),
  };
}

/**
 * Reconciles the history servers created with kubectl. For those that the stack declares, it writes only the status.
 */
export class HistoryController {
  private readonly controller: Controller;
  private readonly deployments: Cache<V1Deployment, Stored<V1Deployment>>;
  private readonly children: Map<string, ChildCache>;
  private readonly faults = new Map<string, FaultSample>();
  private readonly fingerprints = new Map<string, Fingerprints>();

  constructor(
    private readonly runtime: Runtime,
    private readonly options: HistoryControllerOptions,
  ) {
    const { scope, servers } = options;
    this.controller = new Controller(runtime, {
      name: "spark-history-server-controller",
      concurrency: 2,
      reconcile: (key) => this.reconcile(key),
      cache: servers.cache,
    });
    const watched = { namespaces: scope.watched, labelSelector: labelsOf(this.options.settings).historyServer };
    this.deployments = new Cache({ ...watched, kind: DEPLOYMENT, view: viewDeployment });
    const others = SERVER_KINDS.filter((kind) => kind !== DEPLOYMENT && kind !== SECRET).map(
      (kind) =>
        [
          kind.kind,
          new Cache({ ...watched, kind, isOptional: true, view: ({ metadata }) => ({ metadata: leanMeta(metadata) }) }),
        ] as const,
    );
    this.children = new Map<string, ChildCache>([[DEPLOYMENT.kind, this.deployments], ...others]);
    options.metrics.faults.track(() => this.faults.values(), runtime.signal);
    for (const cache of this.children.values()) {
      cache.onChange(({ view: { metadata } }) =>
        this.controller.enqueue(
          keyOf({ ...metadata, name: metadata.labels?.[labelsOf(this.options.settings).historyServer] }),
        ),
      );
    }
    // When one server reserves or releases a namespace's logs, the status of the other servers can change.
    const enqueueAll = (): void =>
      [...servers.cache.values()].forEach(({ metadata }) => this.controller.enqueue(keyOf(metadata)));
    servers.cache.onChange(({ view, previous, deleted }) => {
      if (deleted || view.permitted.join() !== previous?.permitted.join()) enqueueAll();
      this.controller.enqueue(keyOf(view.metadata));
    });
    scope.onJoin(enqueueAll);
    options.registry.onGatewayAnswer(({ namespace, labels }) => {
      const name = labels?.[labelsOf(options.settings).historyServer];
      if (name) this.controller.enqueue(keyOf({ namespace, name }));
    });
  }

  async run(): Promise<void> {
    await Promise.all([...this.children.values()].map((cache) => cache.start(this.runtime)));
    await this.controller.run();
  }

  private async reconcile(key: string): Promise<Result> {
    const { servers, scope } = this.options;
    const server = await servers.load(this.runtime.client, refOf(key));
    if (!server || server.metadata.deletionTimestamp || !scope.includes(server.metadata.namespace)) {
      this.fingerprints.delete(key);
      this.faults.delete(key);
      return {};
    }
    const observation = {
      ...(await this.convergeAndObserve(server)),
      reservationProblems: servers.reservationProblems(server),
    };
    const status = serverStatus(server, observation, this.runtime.now());
    const reason = faultOf(server, status, observation);
    if (reason) this.faults.set(key, { reason, namespace: server.metadata.namespace, name: server.metadata.name });
    else this.faults.delete(key);
    if (contentHash(status) !== contentHash(server.status)) {
      servers.cache.put(await this.runtime.client.replaceStatus(SPARK_HISTORY_SERVER, server, status));
    }
    return { requeueAfterMs: observation.blocker ? UNREADY_POLL_MS : RESYNC_MS };
  }

  private async convergeAndObserve(declared: ParsedServer): Promise<Omit<ServerObservation, "reservationProblems">> {
    try {
      if (declared.specError) throw declared.specError;
      const server = await resolveBucket(this.runtime.client, declared);
      const built = buildServer(server, this.options.settings);
      const isOursToWrite =
        !isStackOwned(server.metadata, server) && !server.spec.clusterOperation?.reconciliationPaused;
      if (isOursToWrite) await this.converge(server, built);
      return await this.observe(server, built);
    } catch (error) {
      const blocker = {
        reason: error instanceof InvalidInput ? "InvalidSpec" : "ApplyFailed",
        message: messageOf(error),
      };
      const { urls = [], preparedDirectory, verifiedJars, verifiedBucket, volumeCheck } = declared.status ?? {};
      const known = { urls, preparedDirectory, verifiedJars, verifiedBucket, volumeCheck };
      return { ...this.countReplicas(declared), ...known, blocker };
    }
  }

  private async converge(server: ParsedServer, built: BuiltServer): Promise<void> {
    const { registry } = this.options;
    const { metadata } = server;
    await this.enforceRoutePolicy(server, built);
    const ownerReferences = [controlledBy(SPARK_HISTORY_SERVER, server)];
    const objects = [...(built.secret ? [built.secret] : []), ...built.objects].map((object) =>
      object.metadata.annotations?.[ANNOTATIONS.keptFor]
        ? object
        : { ...object, metadata: { ...object.metadata, ownerReferences } },
    );
    const set = {
      owner: operatorOwner(metadata),
      namespace: metadata.namespace,
      kinds: SERVER_KINDS,
      secretName: ownSecretName(server),
      objects,
    };
    const known = this.fingerprints.get(keyOf(metadata)) ?? {};
    const reservations = built.urls.map(({ url, route }) => ({
      url,
      route: { ...metadata, name: route },
      ownerUid: metadata.uid,
      key: `${INGRESS_KEY}.host`,
    }));
    const applied = await registry.reserve(reservations, () => applySet(this.runtime.client, set, known));
    if (contentHash(applied) !== contentHash(known)) await pruneSet(this.runtime.client, set);
    this.fingerprints.set(keyOf(metadata), applied);
  }

  /** Deletes the routes of a refused server, or they would go on serving without what the stack has come to enforce. */
  private async enforceRoutePolicy(server: ParsedServer, { urls }: BuiltServer): Promise<void> {
    const { settings, registry } = this.options;
    try {
      checkRouteRequest(routeRequestOf(server) ?? {}, settings.ui, INGRESS_KEY);
      for (const { url } of urls) checkRouteHost(url, settings.ui, `${INGRESS_KEY}.host`);
    } catch (error) {
      for (const routes of registry.routes) await routes.prune(server.metadata, () => false);
      throw error;
    }
  }

  private async observe(
    server: ParsedServer,
    built: BuiltServer,
  ): Promise<Omit<ServerObservation, "reservationProblems">> {
    const urls = built.urls.map(({ name, url }) => ({ name, url: url.href }));
    const blocker = await this.firstBlocker(built.objects.filter(({ kind }) => kind === DEPLOYMENT.kind));
    const counts = this.countReplicas(server);
    const { stopped, reconciliationPaused } = server.spec.clusterOperation ?? {};
    const hasStarted = !blocker && counts.readyReplicas > 0 && !stopped && !reconciliationPaused;
    const { verifiedJars, verifiedBucket } = verifiedHashes(server, hasStarted);
    // This comes before the pods are read, so that a directory is never reported without the check of its volume.
    const preparedDirectory = this.preparedDirectory(server);
    const { failsToCreateDirectory, volumeCheck } = await readStoreFindings(this.runtime.client, server, !blocker);
    const isInDoubt = verifiedBucket !== bucketHash(server) || failsToCreateDirectory;
    return {
      ...counts,
      urls,
      blocker,
      gatewayProblems: this.gatewayProblems(server, built),
      missingKinds: built.objects.flatMap(({ kind, metadata }) => (this.children.get(kind)!.get(metadata) ? [] : kind)),
      verifiedJars,
      verifiedBucket,
      volumeCheck,
      preparedDirectory: isInDoubt ? undefined : preparedDirectory,
    };
  }

  private gatewayProblems({ metadata }: ParsedServer, { objects }: BuiltServer): string[] | undefined {
    const names = objects.filter(({ kind }) => kind === HTTP_ROUTE.kind).map((route) => route.metadata.name);
    return names.length > 0 ? this.options.registry.gatewayProblems(metadata.namespace, names) : undefined;
  }

  private async firstBlocker(wanted: KubeObject[]): Promise<ConditionReason | undefined> {
    for (const { metadata, spec } of wanted) {
      // Read from the API server, because the cache may not have this reconcile's write yet.
      const deployment = await this.runtime.client.get(DEPLOYMENT, metadata);
      if (!deployment) return { reason: "Missing", message: `Deployment ${metadata.name} does not exist` };
      if (deployment.spec!.replicas === 0 && (spec as V1DeploymentSpec).replicas !== 0)
        return { reason: "ScaledToZero", message: `Deployment ${metadata.name} has been scaled to zero` };
      const message = await rolloutBlocker(this.runtime.client, deployment);
      if (message) return { reason: "RollingOut", message };
    }
    return undefined;
  }

  private deploymentsOf({ metadata: server }: ParsedServer): Stored<V1Deployment>[] {
    return [...this.deployments.values()].filter(
      ({ metadata }) =>
        metadata.namespace === server.namespace &&
        metadata.labels?.[labelsOf(this.options.settings).historyServer] === server.name,
    );
  }

  private countReplicas(server: ParsedServer): { replicas: number; readyReplicas: number } {
    const sum = (count: (deployment: Stored<V1Deployment>) => number | undefined): number =>
      this.deploymentsOf(server).reduce((total, deployment) => total + (count(deployment) ?? 0), 0);
    return { replicas: sum(({ spec }) => spec!.replicas), readyReplicas: sum(({ status }) => status?.readyReplicas) };
  }

  private preparedDirectory(server: ParsedServer): string | undefined {
    const group = collectingGroup(server, groupsOf(server));
    const id = group && logStoreOf(server, group).id;
    const isReadyWithDirectory = (deployment: Stored<V1Deployment>): boolean =>
      deployment.metadata.annotations?.[ANNOTATIONS.logDirectory] === id &&
      deployment.spec!.replicas! > 0 &&
      isRolledOut(deployment);
    return id === server.status?.preparedDirectory || this.deploymentsOf(server).some(isReadyWithDirectory)
      ? id
      : undefined;
  }
}
