import type { V1Deployment } from "@kubernetes/client-node";
import { clusterScopedName, OPERATOR_NAME, type OperatorSettings } from "../../../operator/api/install/settings";
import * as kinds from "../../../operator/api/kinds";
import { isObjectName } from "../../../operator/api/kubernetes-syntax";
import { SCHEDULED_APPLICATION } from "../../../operator/api/scheduled-application/kind";
import { SPARK_APPLICATION } from "../../../operator/api/spark-application/kind";
import { SPARK_ROLE } from "../../../operator/core/rbac";
import { DEFAULTS_FILE } from "../../../operator/core/submission";
import { ignoreForbidden, ignoreNotFound } from "../../../operator/kube/api-error";
import type { KubeClient, ObjectRef, Selection } from "../../../operator/kube/client";
import { operatorSelector } from "../../manifests/operator-pod";
import { webhookNames } from "../../manifests/webhook-names";
import * as conflicts from "./conflicts";
import {
  findBindingConflicts,
  findNameConflicts,
  findSelectorConflicts,
  isAdopted,
  uninstallWarnings,
  type Found,
} from "./helm-objects";
import { configMapWarnings, controllerWarnings, type ConfigMapUser } from "./spark-defaults";

const WEBHOOK_KINDS = [
  kinds.MUTATING_WEBHOOKS,
  kinds.VALIDATING_WEBHOOKS,
] as kinds.Kind<conflicts.WebhookConfiguration>[];
const CLUSTER_RBAC_KINDS = [kinds.ROLE, kinds.ROLE_BINDING].map(({ apiVersion, kind, plural }) => ({
  apiVersion,
  kind: `Cluster${kind}`,
  plural: `cluster${plural}`,
}));

export interface Findings {
  readonly problems: readonly string[];
  readonly warnings: readonly string[];
}

/** Reads the objects that the current identity may read, and tracks the kinds that it may not list. */
class Reader {
  readonly forbidden: string[] = [];

  constructor(readonly client: KubeClient) {}

  tryList<Model>(kind: kinds.Kind<Model>, selection: Selection): Promise<kinds.Stored<Model>[] | undefined> {
    return this.client.list(kind, selection).catch(ignoreForbidden);
  }

  async listAll<Model>(kind: kinds.Kind<Model>): Promise<kinds.Stored<Model>[] | undefined> {
    const items = await this.tryList(kind, {});
    if (!items) this.forbidden.push(kind.plural);
    return items;
  }

  async find(kind: kinds.Kind, ref: ObjectRef): Promise<Found[]> {
    const object = await this.client.get(kind, ref).catch(ignoreForbidden);
    return object ? [{ ...object, kind: kind.kind }] : [];
  }

  /**
   * Finds the named object in each namespace. It tries one cluster-wide list first, as there may be a thousand
   * namespaces.
   */
  async findInEach(kind: kinds.Kind, name: string, namespaces: readonly string[]): Promise<Found[]> {
    const everywhere = await this.tryList(kind, { fieldSelector: `metadata.name=${name}` });
    const found: Found[] = (everywhere ?? []).map((object) => ({ ...object, kind: kind.kind }));
    if (!everywhere) for (const namespace of namespaces) found.push(...(await this.find(kind, { namespace, name })));
    return found.filter(({ metadata }) => namespaces.includes(metadata.namespace));
  }

  /** Lists a custom kind in the namespaces, with one cluster-wide list if that is allowed. Its CRD may be missing. */
  async listInEach<Model>(kind: kinds.Kind<Model>, namespaces: readonly string[]): Promise<kinds.Stored<Model>[]> {
    const list = (selection: Selection): Promise<kinds.Stored<Model>[] | undefined> =>
      this.tryList(kind, selection).catch((error: unknown) => ignoreNotFound(error) ?? []);
    const everywhere = await list({});
    const lists = [everywhere ?? []];
    if (!everywhere) for (const namespace of namespaces) lists.push((await list({ namespace })) ?? []);
    return lists.flat().filter(({ metadata }) => namespaces.includes(metadata.namespace));
  }
}

async function readDeployments(reader: Reader, namespace: string): Promise<kinds.Stored<V1Deployment>[]> {
  return (await reader.listAll(kinds.DEPLOYMENT)) ?? (await reader.tryList(kinds.DEPLOYMENT, { namespace })) ?? [];
}

async function readWebhooks(reader: Reader): Promise<conflicts.KubeflowComponent[]> {
  const lists = WEBHOOK_KINDS.map(async (kind) =>
    conflicts.findKubeflowWebhooks(kind.kind, (await reader.listAll(kind)) ?? []),
  );
  return (await Promise.all(lists)).flat();
}

async function readJobNamespaces(reader: Reader, settings: OperatorSettings): Promise<conflicts.Namespace[]> {
  const { names, selector } = settings.jobNamespaces;
  const all = await (selector ? reader.listAll(kinds.NAMESPACE) : reader.tryList(kinds.NAMESPACE, {}));
  const existing: conflicts.Namespace[] = (all ?? []).map(({ metadata }) => metadata);
  for (const name of all ? [] : names)
    existing.push(...(await reader.find(kinds.NAMESPACE, { name })).map(({ metadata }) => metadata));
  return conflicts.jobNamespacesAmong(settings, existing);
}

/**
 * Reads the existing objects that have the same names as the operator's. Chart 1.x names several objects after the
 * release alone, and `fullnameOverride` can produce any name.
 */
async function readSameNamedObjects(reader: Reader, settings: OperatorSettings): Promise<Found[]> {
  const { namespace, jobNamespaces, webhook } = settings;
  const name = OPERATOR_NAME;
  const clusterKinds = [...(jobNamespaces.selector ? CLUSTER_RBAC_KINDS : []), ...(webhook ? WEBHOOK_KINDS : [])];
  const reads = [
    ...[kinds.DEPLOYMENT, kinds.SERVICE_ACCOUNT].map((kind) => reader.find(kind, { namespace, name })),
    ...clusterKinds.map((kind) => reader.find(kind, { name: clusterScopedName(settings) })),
    ...(webhook ? [reader.find(kinds.SERVICE, { namespace, name: webhookNames(settings).service })] : []),
  ];
  return (await Promise.all(reads)).flat();
}

async function readDriverRbac(reader: Reader, account: string, ours: readonly conflicts.Namespace[]): Promise<Found[]> {
  const namespaces = ours.map(({ name }) => name);
  const reads = [
    reader.findInEach(kinds.SERVICE_ACCOUNT, account, namespaces),
    ...[kinds.ROLE, kinds.ROLE_BINDING].map((kind) => reader.findInEach(kind, SPARK_ROLE, namespaces)),
  ];
  return (await Promise.all(reads)).flat();
}

interface InheritedWorkload {
  readonly title: string;
  readonly namespace: string;
  readonly sparkConfigMap?: string;
}

/** Reads the schedules and applications that this operator has not reconciled. Kubeflow sets no observedGeneration. */
async function readInheritedWorkloads(
  reader: Reader,
  ours: readonly conflicts.Namespace[],
): Promise<InheritedWorkload[]> {
  const namespaces = ours.map(({ name }) => name);
  const [schedules, applications] = await Promise.all([
    reader.listInEach(SCHEDULED_APPLICATION, namespaces),
    reader.listInEach(SPARK_APPLICATION, namespaces),
  ]);
  const workloads = [
    ...schedules.map((each) => ({ ...each, kind: SCHEDULED_APPLICATION.kind, spec: each.spec?.template })),
    ...applications.map((each) => ({ ...each, kind: SPARK_APPLICATION.kind })),
  ];
  return workloads
    .filter(({ status }) => status?.observedGeneration === undefined)
    .map(({ kind, metadata: { namespace, name }, spec }) => ({
      title: `${kind} ${namespace}/${name}`,
      namespace,
      sparkConfigMap: spec?.sparkConfigMap,
    }));
}

async function readConfigMapUsers(
  client: KubeClient,
  workloads: readonly InheritedWorkload[],
): Promise<ConfigMapUser[]> {
  const results = new Map<string, boolean | undefined>();
  const users: ConfigMapUser[] = [];
  for (const { title, namespace, sparkConfigMap: name } of workloads) {
    // With no webhook, the name may be anything.
    if (!name || !isObjectName(name)) continue;
    const key = `${namespace}/${name}`;
    if (!results.has(key)) {
      const reading = client.get(kinds.CONFIG_MAP, { namespace, name });
      results.set(key, await reading.then((found) => Boolean(found?.data?.[DEFAULTS_FILE]), ignoreForbidden));
    }
    users.push({ title, hasDefaults: results.get(key) });
  }
  return users;
}

/** Warns of each spark-defaults.conf that starts or stops applying, but only while there is something to take over. */
async function surveySparkDefaults(
  reader: Reader,
  deployments: readonly kinds.Stored<V1Deployment>[],
  ours: readonly conflicts.Namespace[],
  isInstalled: boolean,
): Promise<string[]> {
  // An installed stack may have thousands of applications, which are not worth listing on every run.
  if (isInstalled && conflicts.findKubeflowControllers(deployments).length === 0) return [];
  const workloads = await readInheritedWorkloads(reader, ours);
  if (isInstalled && workloads.length === 0) return [];
  return [...configMapWarnings(await readConfigMapUsers(reader.client, workloads)), ...controllerWarnings(deployments)];
}

/** Returns the conflicts between this install and a Kubeflow operator in the same cluster. It changes nothing. */
export async function surveyKubeflow(client: KubeClient, settings: OperatorSettings): Promise<Findings> {
  const reader = new Reader(client);
  const [deployments, webhooks, ours, sameNamed] = await Promise.all([
    readDeployments(reader, settings.namespace),
    readWebhooks(reader),
    readJobNamespaces(reader, settings),
    readSameNamedObjects(reader, settings),
  ]);
  const driverRbac = await readDriverRbac(reader, settings.sparkAccount.name, ours);
  const isInstalled = sameNamed.some(({ kind, metadata }) => kind === kinds.DEPLOYMENT.kind && isAdopted(metadata));
  const defaultsWarnings = await surveySparkDefaults(reader, deployments, ours, isInstalled);
  const unseen = `This identity may not list ${reader.forbidden.sort().join(", ")} in the whole cluster, so Kubeflow's operator could go unnoticed: make sure that none covers a job namespace`;
  return {
    problems: [
      ...conflicts.findOverlaps(
        [...conflicts.findKubeflowControllers(deployments), ...webhooks],
        ours,
        settings.jobNamespaces.selector,
      ),
      ...findNameConflicts(sameNamed),
      ...findSelectorConflicts(deployments, settings.namespace, operatorSelector(settings)),
      ...findBindingConflicts(driverRbac, settings.sparkAccount.name),
    ],
    warnings: [...(reader.forbidden.length > 0 ? [unseen] : []), ...uninstallWarnings(driverRbac), ...defaultsWarnings],
  };
}
