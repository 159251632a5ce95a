import type { V1Lease } from "@kubernetes/client-node";
import type { Stored } from "../../api/kinds";

/** Returns the name of the pod that holds the Lease. A holder's identity is that name, `_` and a UUID. */
export function holderOf(lease: Stored<V1Lease> | undefined): string | undefined {
  return lease?.spec?.holderIdentity?.split("_")[0] || undefined;
}

/** Changes with each renewal. Comparing two of these shows a live leader, whatever anybody's clock says. */
export function renewalOf(lease: Stored<V1Lease> | undefined): string | undefined {
  return holderOf(lease) && lease!.spec!.renewTime;
}
