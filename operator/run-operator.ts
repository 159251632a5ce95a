import type { Server } from "node:http";
import { setTimeout } from "node:timers/promises";
import type { Logger } from "pino";
import { collectDefaultMetrics, Gauge } from "prom-client";
import { HEALTH_PORT } from "./api/install/options";
import { CERTIFICATE_DIRECTORY, installName, OPERATOR_NAME, type OperatorSettings } from "./api/install/settings";
import { SelfCheck } from "./controllers/self-check";
import { runControllers } from "./controllers/run-controllers";
import { KubeClient } from "./kube/client";
import type { Transport } from "./kube/transport";
import { close, healthServer, listen, metricsServer } from "./runtime/http-server";
import { DEFAULT_LEASE_TIMING, LeaderElection } from "./runtime/leader-election";
import { countRequests, operatorMetrics, type OperatorMetrics } from "./controllers/operator-metrics";
import { admissionHandlers } from "./webhook/handlers";
import { webhookServer } from "./webhook/server";

/** How long to keep serving admission calls at shutdown, while the Service's endpoints drop this replica. */
const DRAIN_MS = 3000;

export interface OperatorOptions {
  readonly settings: OperatorSettings;
  readonly transport: Transport;
  readonly masterUrl: string;
  readonly identity: string;
  readonly log: Logger;
  readonly shutdown: AbortSignal;
}

/** Serves the webhook, metrics and probes, and runs the controllers while this replica leads. Resolves after shutdown. */
export async function runOperator(given: OperatorOptions): Promise<void> {
  const { settings } = given;
  const metrics = operatorMetrics(settings.metrics);
  const process = { ...given, transport: countRequests(given.transport, metrics.registry) };
  const election = electionFor(process);
  // Its requests are not counted, because a dry run would look like a submission.
  const selfCheck = new SelfCheck(
    new KubeClient(given.transport, OPERATOR_NAME, settings.groupPrefix),
    settings,
    given.log,
  );
  metrics.applications.faults.track(() => (election.isLeader ? selfCheck.samples() : []), given.shutdown);
  const servers = await serve(process, election, metrics);
  await runWithLeaderElection(process, metrics, election);
  if (settings.webhook) await setTimeout(DRAIN_MS);
  await Promise.all(servers.map(close));
}

function electionFor({ settings, transport, identity, log }: OperatorOptions): LeaderElection {
  const client = new KubeClient(transport, OPERATOR_NAME, settings.groupPrefix);
  const lease = { namespace: settings.namespace, name: installName(settings) };
  return new LeaderElection({ client, lease, timing: DEFAULT_LEASE_TIMING, identity, log });
}

/**
 * Tries to acquire the lease, and runs the controllers whenever this replica is the leader. Resolves after shutdown.
 */
export async function runWithLeaderElection(
  process: OperatorOptions,
  metrics: OperatorMetrics,
  election = electionFor(process),
): Promise<void> {
  const { settings, transport, masterUrl, log, shutdown } = process;
  await election.run((signal) => {
    const runtime = {
      client: new KubeClient(election.fence(transport, signal), OPERATOR_NAME, settings.groupPrefix),
      log,
      signal,
      now: () => new Date(),
      resyncSeconds: settings.resyncSeconds,
      metrics: metrics.controllers,
    };
    return runControllers(runtime, { settings, masterUrl, metrics: metrics.applications });
  }, shutdown);
}

/** Starts the probe server last, so that a ready replica can always answer admission calls. */
async function serve(
  { settings, transport, log, shutdown }: OperatorOptions,
  election: LeaderElection,
  { registry }: OperatorMetrics,
): Promise<Server[]> {
  const servers: Server[] = [];
  if (settings.webhook) {
    const expiry = new Gauge({
      name: "spark_operator_webhook_certificate_expiry_timestamp_seconds",
      help: "When the certificate that this replica serves expires",
      registers: [registry],
    });
    const options = {
      handlers: admissionHandlers(settings, new KubeClient(transport, OPERATOR_NAME, settings.groupPrefix)),
      certificateDirectory: CERTIFICATE_DIRECTORY,
      log,
      onCertificate: (seconds: number) => expiry.set(seconds),
      draining: shutdown,
    };
    servers.push(await listen(await webhookServer(options), settings.webhook.port));
  }
  if (settings.metrics) {
    collectDefaultMetrics({ register: registry });
    servers.push(await listen(metricsServer(registry, settings.metrics.path), settings.metrics.port));
  }
  return [
    ...servers,
    await listen(
      healthServer(() => !shutdown.aborted && election.isInContact),
      HEALTH_PORT,
    ),
  ];
}
