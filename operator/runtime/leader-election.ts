import type { V1Lease } from "@kubernetes/client-node";
import { once, setMaxListeners } from "node:events";
import type { Logger } from "pino";
import { LEASE, type Stored } from "../api/kinds";
import { hasCode } from "../kube/api-error";
import type { KubeClient, ObjectRef } from "../kube/client";
import type { Transport } from "../kube/transport";
import { pause } from "./backoff";
import { errorFields } from "./error-fields";

export interface LeaseTiming {
  /** How long the other replicas wait for a renewal before they take over. */
  readonly durationMs: number;
  /** How long the leader acts without a renewal. It is below `durationMs`, so that writes in flight can finish. */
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

/** Elects a leader through a Lease. Expiry is measured on this process's own clock, so clock skew is harmless. */
export class LeaderElection {
  private renewedAt = -Infinity;
  private reachedAt = -Infinity;
  private observed = { record: "", at: 0 };
  private readonly client: KubeClient;

  constructor(private readonly options: ElectionOptions) {
    // A renewal on a dead connection must fail early enough to be retried before the deadline.
    this.client = options.client.withSilenceLimit(options.timing.renewDeadlineMs * 0.4);
  }

  get isLeader(): boolean {
    return performance.now() - this.renewedAt < this.options.timing.renewDeadlineMs;
  }

  /** Whether this replica has lately been able to use the lease. One with a dead token or no RBAC can do no work. */
  get isInContact(): boolean {
    return performance.now() - this.reachedAt < this.options.timing.durationMs;
  }

  /**
   * Wraps a transport so that writes fail once another replica may hold the lease, as when a frozen process resumes in
   * the middle of a reconcile.
   */
  fence(transport: Transport, leadership: AbortSignal): Transport {
    const veto = (): string | undefined =>
      this.isLeader && leadership.reason !== "lost" ? undefined : "this replica no longer holds the lease";
    return { open: (request) => transport.open(request.method === "GET" ? request : { ...request, veto }) };
  }

  /**
   * Calls `lead` each time this replica becomes the leader. Losing the lease aborts the signal passed to `lead`, but
   * the process keeps serving the webhook and tries to acquire the lease again.
   */
  async run(lead: (leadership: AbortSignal) => Promise<void>, shutdown: AbortSignal): Promise<void> {
    while (!shutdown.aborted) {
      await this.tryAcquireOrRenew();
      if (this.isLeader && !shutdown.aborted) await this.leadAndRenew(lead, shutdown);
      // A standby looks often, because no job is submitted between a leader's release of the lease and its next look.
      else await pause(this.options.timing.retryMs / (this.isInContact ? 8 : 1), shutdown);
    }
    await this.release().catch((error) => this.options.log.warn(errorFields(error), "could not release the lease"));
  }

  private async leadAndRenew(lead: (leadership: AbortSignal) => Promise<void>, shutdown: AbortSignal): Promise<void> {
    const { log, timing } = this.options;
    const loss = new AbortController();
    const leadership = AbortSignal.any([loss.signal, shutdown]);
    setMaxListeners(0, leadership);
    log.info("became the leader");
    // The lease is renewed until `lead` has returned, so that its last writes at a shutdown are still allowed.
    const finished = new AbortController();
    const renewing = AbortSignal.any([loss.signal, finished.signal]);
    const renew = async (): Promise<void> => {
      while (!renewing.aborted) {
        await pause(timing.retryMs, renewing);
        if (this.isLeader) await this.tryAcquireOrRenew();
        if (!this.isLeader) loss.abort("lost");
      }
    };
    const leading = Promise.all([once(leadership, "abort"), lead(leadership)]).finally(() => finished.abort());
    await Promise.all([leading, renew()]);
    if (loss.signal.aborted) log.warn("lease lost");
  }

  private async tryAcquireOrRenew(): Promise<void> {
    const { client } = this;
    const { lease: ref, log } = this.options;
    const started = performance.now();
    try {
      const lease = (await client.get(LEASE, ref)) ?? (await client.create(LEASE, { metadata: ref }));
      if (this.isHeldByAnother(lease)) {
        this.renewedAt = -Infinity;
        this.reachedAt = started;
        return;
      }
      await client.replace(LEASE, this.withRenewal(lease));
      this.renewedAt = this.reachedAt = started;
    } catch (error) {
      if (!hasCode(error, 409)) log.warn(errorFields(error), "could not acquire or renew the lease");
    }
  }

  private isHeldByAnother({ spec = {} }: Stored<V1Lease>): boolean {
    const record = `${spec.holderIdentity} ${spec.renewTime}`;
    if (record !== this.observed.record) this.observed = { record, at: performance.now() };
    if (!spec.holderIdentity || spec.holderIdentity === this.options.identity) return false;
    return performance.now() - this.observed.at < this.options.timing.durationMs;
  }

  private withRenewal(lease: Stored<V1Lease>): Stored<V1Lease> {
    const { identity, timing } = this.options;
    // A Lease's times are MicroTime values, which must have six decimal places.
    const now = new Date().toISOString().replace("Z", "000Z");
    const takeOver = { acquireTime: now, leaseTransitions: (lease.spec?.leaseTransitions ?? -1) + 1 };
    const renewal = {
      holderIdentity: identity,
      renewTime: now,
      leaseDurationSeconds: Math.ceil(timing.durationMs / 1000),
    };
    return { ...lease, spec: { ...lease.spec, ...(lease.spec?.holderIdentity !== identity && takeOver), ...renewal } };
  }

  /** Releases the lease, so that the next leader need not wait for it to expire. */
  private async release(): Promise<void> {
    const { client } = this;
    const { lease: ref, identity } = this.options;
    if (!this.isLeader) return;
    this.renewedAt = -Infinity;
    const lease = await client.get(LEASE, ref);
    if (lease?.spec?.holderIdentity !== identity) return;
    const released = { ...lease, spec: { ...lease.spec, holderIdentity: undefined } };
    await client.replace(LEASE, released);
  }
}
