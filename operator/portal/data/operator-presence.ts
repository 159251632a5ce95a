import { installName, type OperatorSettings } from "../../api/install/settings";
import { LEASE } from "../../api/kinds";
import { renewalOf } from "../../core/health";
import type { KubeReader } from "../../kube/client";
import { pause } from "../../runtime/backoff";
import { DEFAULT_LEASE_TIMING } from "../../runtime/leader-election";

const POLL_MS = 3000;

/** Follows the operator's Lease. Time is measured on this process's own clock, so clock skew is harmless. */
export class OperatorPresence {
  /** True once nobody has renewed the Lease for longer than it lasts. False while the Lease cannot be read. */
  isAbsent = false;

  constructor(
    private readonly client: KubeReader,
    private readonly settings: Pick<OperatorSettings, "namespace" | "groupPrefix">,
  ) {}

  async follow(signal: AbortSignal): Promise<void> {
    const ref = { namespace: this.settings.namespace, name: installName(this.settings) };
    let last: { renewal?: string; at: number } = { at: performance.now() };
    for (; !signal.aborted; await pause(POLL_MS, signal)) {
      try {
        const renewal = renewalOf(await this.client.get(LEASE, ref));
        if (renewal && renewal !== last.renewal) last = { renewal, at: performance.now() };
      } catch {
        last = { ...last, at: performance.now() };
      }
      this.isAbsent = performance.now() - last.at > DEFAULT_LEASE_TIMING.durationMs;
    }
  }
}
