import type { V1Lease } from "@kubernetes/client-node";
import { setMaxListeners } from "node:events";
import type { Logger } from "pino";
import { LEASE, type Stored } from "../api/kinds";
import { hasCode } from "../kube/api-error";
import type { KubeClient, ObjectRef } from "../kube/client";
import type { Transport } from "../kube/transport";
import { pause } from "./backoff";
import { errorFields } from "./error-fields";

export interface LeaseTiming {
  /** How long others wait for a renewal before they take over. */
  readonly durationMs: number;
  /** How long the leader acts without a renewal. The gap to the duration lets its last writes land. */
  readonly renewDeadlineMs: number;
  readonly retryMs: number;
}

export const DEFAULT_LEASE_TIMING: LeaseTiming = { durationMs: 15_000, renewDeadlineMs: 10_000, retryMs: 2000 };

export interface ElectionOptions {
  readonly client: KubeClient;
  readonly log: Logger;
  readonly lease: Required<ObjectRef>;
  readonly identity: string;
  readonly timing: LeaseTiming;
}

/** Elects one replica through a Lease. Only this process's own clock is read, so skew between nodes is harmless. */
export class LeaderElection {
  private renewedAt = -Infinity;
  private observed = { record: "", at: 0 };

  constructor(private readonly options: ElectionOptions) {}

  get isLeader(): boolean {
    return performance.now() - this.renewedAt < this.options.timing.renewDeadlineMs;
  }

  /** Refuses writes once the lease may have passed on, as when a frozen process wakes in the middle of a pass. */
  fence(transport: Transport, term: AbortSignal): Transport {
    const veto = (): string | undefined =>
      this.isLeader && term.reason !== "lost" ? undefined : "this replica no longer holds the lease";
    return { open: (request) => transport.open(request.method === "GET" ? request : { ...request, veto }) };
  }

  /** Calls `lead` for each term of office. Losing the lease ends the term and not the process, which still serves. */
  async run(lead: (term: AbortSignal) => Promise<void>, shutdown: AbortSignal): Promise<void> {
    while (!shutdown.aborted) {
      await this.tryToHold();
      if (this.isLeader) await this.serveTerm(lead, shutdown);
      else await pause(this.options.timing.retryMs, shutdown);
    }
    await this.release().catch((error) => this.options.log.warn(errorFields(error), "lease not released"));
  }

  private async serveTerm(lead: (term: AbortSignal) => Promise<void>, shutdown: AbortSignal): Promise<void> {
    const { log, timing } = this.options;
    const loss = new AbortController();
    const term = AbortSignal.any([loss.signal, shutdown]);
    setMaxListeners(0, term);
    log.info("leading");
    const renew = async (): Promise<void> => {
      while (!term.aborted) {
        await pause(timing.retryMs, term);
        if (this.isLeader) await this.tryToHold();
        if (!this.isLeader) loss.abort("lost");
      }
    };
    await Promise.all([lead(term), renew()]);
    if (loss.signal.aborted) log.warn("lease lost");
  }

  private async tryToHold(): Promise<void> {
    const { client, lease: ref, log } = this.options;
    const started = performance.now();
    try {
      const lease = (await client.get(LEASE, ref)) ?? (await client.create(LEASE, { metadata: ref }));
      if (this.isHeldByAnother(lease)) {
        this.renewedAt = -Infinity;
        return;
      }
      await client.replace(LEASE, this.claimed(lease));
      this.renewedAt = started;
    } catch (error) {
      if (!hasCode(error, 409)) log.warn(errorFields(error), "lease not reached");
    }
  }

  private isHeldByAnother({ spec = {} }: Stored<V1Lease>): boolean {
    const record = `${spec.holderIdentity} ${spec.renewTime}`;
    if (record !== this.observed.record) this.observed = { record, at: performance.now() };
    if (!spec.holderIdentity || spec.holderIdentity === this.options.identity) return false;
    return performance.now() - this.observed.at < this.options.timing.durationMs;
  }

  private claimed(lease: Stored<V1Lease>): Stored<V1Lease> {
    const { identity, timing } = this.options;
    // A Lease's times must have six decimals.
    const now = new Date().toISOString().replace("Z", "000Z");
    const takeOver = { acquireTime: now, leaseTransitions: (lease.spec?.leaseTransitions ?? -1) + 1 };
    const renewal = {
      holderIdentity: identity,
      renewTime: now,
      leaseDurationSeconds: Math.ceil(timing.durationMs / 1000),
    };
    return { ...lease, spec: { ...lease.spec, ...(lease.spec?.holderIdentity !== identity && takeOver), ...renewal } };
  }

  /** Spares the next leader the wait for expiry. */
  private async release(): Promise<void> {
    const { client, lease: ref, identity } = this.options;
    if (!this.isLeader) return;
    this.renewedAt = -Infinity;
    const lease = await client.get(LEASE, ref);
    if (lease?.spec?.holderIdentity !== identity) return;
    const released = { ...lease, spec: { ...lease.spec, holderIdentity: undefined } };
    await client.replace(LEASE, released);
  }
}
