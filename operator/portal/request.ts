import type { HttpBindings } from "@hono/node-server";
import type { Context } from "hono";
import type { PortalSettings } from "../api/install/portal";
import type { KubeClient } from "../kube/client";
import type { Catalog } from "./data/catalog";
import type { OperatorPresence } from "./data/operator-presence";
import type { Viewer } from "./data/viewer";
import { refOf, type Addresses, type JobRef } from "./http/addresses";
import { guardStream, type StreamAccess } from "./http/stream-guard";
import type { Pool, StreamLimits } from "./http/stream-limits";
import type { Assets } from "./pages/assets";
import type { Site } from "./pages/layout";
import type { Targets } from "./spark-ui/targets";

/** What all requests share. */
export interface Portal {
  readonly settings: PortalSettings;
  readonly client: KubeClient;
  readonly catalog: Catalog;
  readonly operator: OperatorPresence;
  readonly addresses: Addresses;
  readonly assets: Assets;
  readonly streams: StreamLimits;
  readonly targets: Targets;
}

/** What a route's handler is given, once the user is known. */
export interface Env {
  Bindings: HttpBindings;
  Variables: { viewer: Viewer; access: StreamAccess; site: Site };
}

export const refIn = ({ req }: Context<Env>): JobRef => refOf(req.param("namespace"), req.param("name"));

/**
 * Counts the request as one of its user's streams or, without a login, as one of the namespace's, and ends it if the
 * user loses access. Returns a signal that fires when the response closes.
 */
export function admitStream(
  { streams }: Portal,
  context: Context<Env>,
  namespace: string,
  pool: Pool = "requests",
): AbortSignal {
  const { viewer, access } = context.var;
  // The stream's guards and its pipeline add more than the ten listeners at which Node warns of a leak.
  context.env.outgoing.setMaxListeners(20);
  const closed = streams.admit(viewer.user?.username ?? `The namespace ${namespace}`, context.env.outgoing, pool);
  guardStream(context.env.outgoing, access);
  return closed;
}
