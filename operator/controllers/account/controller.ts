import type { V1ObjectMeta } from "@kubernetes/client-node";
import { contentHash } from "../../api/content-hash";
import { contentHashOf, withContentHash } from "../../api/hash-annotation";
import { portalName } from "../../api/install/portal";
import type { OperatorSettings } from "../../api/install/settings";
import { CLUSTER_ROLE, groupOf, ROLE, ROLE_BINDING, SERVICE_ACCOUNT, type Kind } from "../../api/kinds";
import { buildSparkAccount, portalRequestRoleName, secretsRoleName } from "../../core/rbac";
import { applyIfChanged } from "../../kube/apply";
import type { Runtime } from "../../runtime/cache";
import { Controller, type Result } from "../../runtime/controller";
import type { JobScope } from "../../runtime/job-scope";

/** The accounts are not watched, which would need the right to list them, so changes are found by a periodic reconcile. */
const RESYNC_MS = 120_000;
/**
 * Reconciles are more frequent at first. When a namespace moves from the list to the selector, `pulumi up` deletes the
 * stack's account there only after it has started this operator.
 */
const FIRST_RESYNC_MS = 5000;

interface AccountObject {
  readonly metadata: V1ObjectMeta;
  readonly rules?: unknown;
  readonly roleRef?: unknown;
  readonly subjects?: unknown;
}

/**
 * Maintains the Spark account in each namespace that matches the selector. The stack maintains it in those listed by
 * name. Also binds a confined operator to its role for Secrets, and its portal to the role for pods and logs, in job
 * namespaces and no others.
 */
export class AccountController {
  private readonly controller: Controller;
  private readonly startTime: number;

  constructor(
    private readonly runtime: Runtime,
    private readonly scope: JobScope,
    private readonly settings: OperatorSettings,
  ) {
    this.startTime = runtime.now().getTime();
    const reconcile = (namespace: string): Promise<Result> => this.reconcile(namespace);
    this.controller = new Controller(runtime, { name: "job-namespace-controller", concurrency: 2, reconcile });
    scope.onJoin((namespace) => this.controller.enqueue(namespace));
    if (settings.confinedAccount) scope.onLeave((namespace) => this.controller.enqueue(namespace));
  }

  run(): Promise<void> {
    return this.controller.run();
  }

  /** If a pod was refused for want of the account that this controller maintains, restores it. */
  restoreIfMissing(namespace: string, refusal: string): void {
    const { name, create } = this.settings.sparkAccount;
    const isMissing = create && this.maintains(namespace) && refusal.includes(`serviceaccount "${name}" not found`);
    if (isMissing) this.controller.enqueue(namespace);
  }

  private maintains(namespace: string): boolean {
    return this.scope.includes(namespace) && !this.settings.jobNamespaces.names.includes(namespace);
  }

  private async reconcile(namespace: string): Promise<Result> {
    const { settings } = this;
    if (settings.confinedAccount)
      await this.syncBinding(namespace, secretsRoleName(settings), settings.confinedAccount);
    if (this.maintains(namespace)) await this.ensureSparkAccount(namespace);
    if (settings.confinedAccount && settings.ui.portal)
      await this.syncBinding(namespace, portalRequestRoleName(settings), portalName(settings));
    if (!this.scope.includes(namespace)) return {};
    const uptimeMs = this.runtime.now().getTime() - this.startTime;
    return { requeueAfterMs: Math.min(Math.max(FIRST_RESYNC_MS, uptimeMs / 4), RESYNC_MS) };
  }

  /** Binds one of the install's service accounts to a ClusterRole in a job namespace, and unbinds it in any other. */
  private async syncBinding(namespace: string, role: string, account: string): Promise<void> {
    const metadata = { name: role, namespace };
    if (!this.scope.includes(namespace)) return this.runtime.client.delete(ROLE_BINDING, metadata);
    await this.ensure(ROLE_BINDING, {
      metadata,
      roleRef: { apiGroup: groupOf(CLUSTER_ROLE), kind: CLUSTER_ROLE.kind, name: metadata.name },
      subjects: [{ kind: SERVICE_ACCOUNT.kind, name: account, namespace: this.settings.namespace }],
    });
  }

  private async ensureSparkAccount(namespace: string): Promise<void> {
    const { serviceAccount, role, binding } = buildSparkAccount(namespace, this.settings.sparkAccount, this.settings);
    await this.ensure(ROLE, role);
    await this.ensure(ROLE_BINDING, binding);
    if (serviceAccount) await this.ensure(SERVICE_ACCOUNT, serviceAccount);
  }

  /** The objects are shared, because teams add pull secrets and cloud identities to the account, and those must stay. */
  private async ensure(kind: Kind, object: AccountObject): Promise<void> {
    const { client } = this.runtime;
    const wanted = withContentHash(object);
    const grantOf = ({ rules, subjects }: Omit<AccountObject, "metadata">): string => contentHash({ rules, subjects });
    await applyIfChanged(client, {
      kind,
      wanted,
      live: await client.get(kind, object.metadata),
      isShared: true,
      isCurrent: (live) => contentHashOf(live) === contentHashOf(wanted) && grantOf(live as object) === grantOf(wanted),
    });
  }
}
