// Reads roles and bindings instead of asking for an access review, which a read-only identity may not create.
import type { V1PolicyRule, V1RoleBinding } from "@kubernetes/client-node";
import { CLUSTER_ROLE, CLUSTER_ROLE_BINDING, ROLE, ROLE_BINDING, type Kind } from "../../operator/api/kinds";
import { drifted, type Fault, type FaultReason } from "../../operator/core/health";
import type { KubeClient } from "../../operator/kube/client";
import { missingRights } from "./essential-rights";

export interface ExpectedGrant {
  /** The name of the role and of its binding. Without a namespace, they are cluster-wide. */
  readonly ref: { readonly name: string; readonly namespace?: string };
  /** Without a name, any service account of the namespace will do. */
  readonly account: { readonly name?: string; readonly namespace: string };
  /** Without rules, only the binding is checked. */
  readonly rules?: readonly V1PolicyRule[];
  /** Who needs the grant, such as `the operator`. */
  readonly holder: string;
  readonly reason: FaultReason;
}

async function bindingProblem(client: KubeClient, { ref, account }: ExpectedGrant): Promise<string | undefined> {
  const kind = (ref.namespace ? ROLE_BINDING : CLUSTER_ROLE_BINDING) as Kind<V1RoleBinding>;
  const binding = await client.get(kind, ref);
  if (!binding) return `the ${kind.kind} ${ref.name} does not exist`;
  const isBound = binding.subjects?.some(
    ({ name, namespace = ref.namespace }) => namespace === account.namespace && name === (account.name ?? name),
  );
  return isBound ? undefined : `the ${kind.kind} ${ref.name} does not name its service account`;
}

async function roleProblem(client: KubeClient, { ref, rules }: ExpectedGrant): Promise<string | undefined> {
  if (!rules) return undefined;
  const kind = (ref.namespace ? ROLE : CLUSTER_ROLE) as Kind<{ rules?: V1PolicyRule[] }>;
  const role = await client.get(kind, ref);
  if (!role) return `the ${kind.kind} ${ref.name} does not exist`;
  const lacking = missingRights(role.rules ?? [], rules);
  return lacking.length > 0 ? `the ${kind.kind} ${ref.name} does not allow ${lacking.join("; ")}` : undefined;
}

export async function grantFault(client: KubeClient, grant: ExpectedGrant): Promise<Fault | undefined> {
  const problem = (await Promise.all([bindingProblem(client, grant), roleProblem(client, grant)])).find(Boolean);
  return problem ? drifted(grant.reason, `${grant.holder} lacks rights, because ${problem}`) : undefined;
}
