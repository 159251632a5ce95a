import { once, setMaxListeners } from "node:events";
import { readFile } from "node:fs/promises";
import { setTimeout } from "node:timers/promises";
import { getCACertificates, setDefaultCACertificates } from "node:tls";
import type { Logger } from "pino";
import { HEALTH_PORT } from "../api/install/options";
import { LOGIN_SECRET_DIRECTORY, PORTAL_PORT, type LoginSettings, type PortalSettings } from "../api/install/portal";
import { KubeClient } from "../kube/client";
import type { Transport } from "../kube/transport";
import { healthServer, listen } from "../runtime/http-server";
import { Catalog } from "./data/catalog";
import { OperatorPresence } from "./data/operator-presence";
import { Addresses } from "./http/addresses";
import { StreamLimits } from "./http/stream-limits";
import { Login, type LoginSecrets } from "./login/login";
import { Assets, type BrowserFiles } from "./pages/assets";
import type { Portal } from "./request";
import { portalServer } from "./server";
import { Targets } from "./spark-ui/targets";

/** How long to keep serving at shutdown, while the readiness probe fails and the route drops this replica. */
const DRAIN_MS = 10_000;
const MIN_KEY_LENGTH = 32;

export interface PortalOptions {
  readonly settings: PortalSettings;
  readonly transport: Transport;
  readonly browserFiles: BrowserFiles;
  readonly log: Logger;
  readonly shutdown: AbortSignal;
}

export function createPortal(settings: PortalSettings, transport: Transport, browserFiles: BrowserFiles): Portal {
  const client = new KubeClient(transport, "spark-portal", settings.groupPrefix);
  return {
    settings,
    client,
    catalog: new Catalog(settings),
    operator: new OperatorPresence(client, settings),
    addresses: new Addresses(settings),
    assets: new Assets(browserFiles),
    streams: new StreamLimits(),
    targets: new Targets(client),
  };
}

/** Serves the portal and its probes. Resolves after shutdown, and leaves open streams to end with the process. */
export async function runPortal({ settings, transport, browserFiles, log, shutdown }: PortalOptions): Promise<void> {
  const portal = createPortal(settings, transport, browserFiles);
  const { client, catalog } = portal;
  const login = settings.login && new Login(settings.login, await prepareLogin(settings.login), portal, log);
  let isServing = false;
  const isReady = (): boolean => isServing && !shutdown.aborted;
  await listen(healthServer(isReady), HEALTH_PORT);
  // The watches last through the drain, or this replica would deny the jobs that its successor already lists.
  const watching = new AbortController();
  const drained = drainAfter(shutdown).then(() => watching.abort());
  setMaxListeners(0, watching.signal);
  void portal.operator.follow(watching.signal);
  await catalog.start({ client, log, signal: watching.signal, resyncSeconds: settings.resyncSeconds });
  await listen(portalServer(portal, login, log, isReady), PORTAL_PORT);
  isServing = true;
  log.info({ url: settings.url, login: settings.login?.issuer ?? "none" }, "serving");
  await drained;
}

async function drainAfter(shutdown: AbortSignal): Promise<void> {
  if (!shutdown.aborted) await once(shutdown, "abort");
  await setTimeout(DRAIN_MS);
}

async function prepareLogin({ secretName, certificateAuthority }: LoginSettings): Promise<LoginSecrets> {
  if (certificateAuthority) setDefaultCACertificates([...getCACertificates(), certificateAuthority]);
  // A key may be missing, and a value that was made from a file often ends in a line break.
  const read = (key: string): Promise<string> =>
    readFile(`${LOGIN_SECRET_DIRECTORY}/${key}`, "utf8").then(
      (text) => text.trim(),
      () => "",
    );
  const [sessionKey, clientSecret] = await Promise.all([read("sessionKey"), read("clientSecret")]);
  if (sessionKey.length >= MIN_KEY_LENGTH) return { sessionKey, clientSecret };
  throw new Error(
    `the Secret ${secretName} needs a sessionKey of at least ${MIN_KEY_LENGTH} characters: make one with \`openssl rand -hex 32\``,
  );
}
