import type { Server } from "node:http";
import { setTimeout } from "node:timers/promises";
import type { Logger } from "pino";
import { accountController } from "./accounts/controller";
import { ApplicationController } from "./applications/controller";
import { HistoryController } from "./history/controller";
import { ServerDirectory } from "./history/server-directory";
import { KubeClient } from "./kubernetes/client";
import type { Transport } from "./kubernetes/transport";
import { RouteRegistry } from "./routes/route-registry";
import type { Runtime } from "./runtime/cache";
import { EventRecorder } from "./runtime/event-recorder";
import { close, healthServer, listen } from "./runtime/http-server";
import { JobScope } from "./runtime/job-scope";
import { DEFAULT_LEASE_TIMING, LeaderElection } from "./runtime/leader-election";
import { CERTIFICATE_DIRECTORY, HEALTH_PORT, OPERATOR_NAME, type OperatorSettings } from "./settings";
import { admissionHandlers } from "./webhook/handlers";
import { webhookServer } from "./webhook/server";

/** Time for the Service's endpoints to drop this replica, during which admission calls still arrive. */
const DRAIN_MS = 3000;
const EVENT_FLUSH_MS = 2000;

export interface Process {
  readonly settings: OperatorSettings;
  readonly transport: Transport;
  readonly masterUrl: string;
  readonly identity: string;
  readonly log: Logger;
  readonly shutdown: AbortSignal;
}

/** Serves the webhook and the probes, and runs the controllers while this replica leads. Resolves after shutdown. */
export async function runOperator(process: Process): Promise<void> {
  const { settings, transport, identity, log, shutdown } = process;
  const webhook = settings.webhook && (await listen(await admissionServer(process), settings.webhook.port));
  const health = await listen(
    healthServer(() => !shutdown.aborted),
    HEALTH_PORT,
  );
  const election = new LeaderElection({
    client: new KubeClient(transport, OPERATOR_NAME),
    lease: { namespace: settings.namespace, name: OPERATOR_NAME },
    timing: DEFAULT_LEASE_TIMING,
    identity,
    log,
  });
  await election.run((signal) => {
    const client = new KubeClient(election.fence(transport, signal), OPERATOR_NAME);
    return runControllers({ client, log, signal, now: () => new Date() }, process);
  }, shutdown);
  if (webhook) await setTimeout(DRAIN_MS).then(() => close(webhook));
  await close(health);
}

function admissionServer({ settings, log, shutdown }: Process): Promise<Server> {
  const handlers = admissionHandlers(settings);
  return webhookServer({ handlers, certificateDirectory: CERTIFICATE_DIRECTORY, log, draining: shutdown });
}

export async function runControllers(
  runtime: Runtime,
  { settings, masterUrl }: Pick<Process, "settings" | "masterUrl">,
): Promise<void> {
  const scope = new JobScope(settings);
  const events = new EventRecorder(runtime);
  const registry = new RouteRegistry(runtime, settings.ui, scope.watched);
  const servers = new ServerDirectory(scope, settings.logCollectorNamespaces);
  const controllers = [
    new ApplicationController(runtime, { settings, scope, events, registry, servers, masterUrl }),
    new HistoryController(runtime, { settings, scope, servers, registry }),
    accountController(runtime, scope, settings),
  ];
  await Promise.all([scope.start(runtime), registry.start(), servers.start(runtime)]);
  await Promise.all(controllers.map((controller) => controller.run()));
  await Promise.race([events.flush(), setTimeout(EVENT_FLUSH_MS, undefined, { ref: false })]);
}
