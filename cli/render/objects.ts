// Builds the objects of a rendered install, with the same builders that the components use.
import { bundleOperator } from "../../components/bundle/bundle";
import { operatorSettings } from "../../components/config/operator-settings";
import type { PlatformConfig } from "../../components/config/platform-schema";
import { buildConfinement } from "../../components/manifests/confinement";
import type { InstallObject } from "../../components/manifests/metadata";
import { buildNetworkPolicies } from "../../components/manifests/network-policies";
import { BUNDLE_KEY, type NodePodArgs } from "../../components/manifests/node-pod";
import * as operator from "../../components/manifests/operator";
import { bundleName } from "../../components/manifests/operator-pod";
import * as portal from "../../components/manifests/portal";
import { buildAccount, buildGrant, operatorGrants } from "../../components/manifests/rbac";
import { buildAggregatedRoles, userGrants } from "../../components/manifests/user-roles";
import { buildWebhookConfigurations, buildWebhookService } from "../../components/manifests/webhooks";
import { buildCrd } from "../../operator/api/crd";
import { kindsOf } from "../../operator/api/install/served-kinds";
import { operatorAccountName, type OperatorSettings } from "../../operator/api/install/settings";
import { CONFIG_MAP, objectOf, ROLE, ROLE_BINDING, SERVICE_ACCOUNT, type KubeObject } from "../../operator/api/kinds";
import { buildSparkAccount } from "../../operator/core/rbac/spark-account";
import { certificateSource } from "./certificate";

/** Client-side `kubectl apply` copies each object into an annotation of at most 256 KiB, and a part is base64 there. */
const BUNDLE_PART_BYTES = 180_000;

export function crdObjects(config: Pick<PlatformConfig, "crds" | "runRecords">): InstallObject[] {
  return kindsOf(config).map((kind) => ({ ...buildCrd(kind, { groupPrefix: config.crds.groupPrefix }) }));
}

export function namespaceObject(name: string): InstallObject {
  return { apiVersion: "v1", kind: "Namespace", metadata: { name } };
}

export function sparkRbacObjects(settings: OperatorSettings): InstallObject[] {
  const { sparkAccount, jobNamespaces } = settings;
  return jobNamespaces.names.flatMap((namespace) => {
    const { role, binding } = buildSparkAccount(namespace, sparkAccount, settings);
    return [
      ...(sparkAccount.create ? [buildAccount(sparkAccount, namespace)] : []),
      objectOf(ROLE, role.metadata, role),
      objectOf(ROLE_BINDING, binding.metadata, binding),
    ];
  });
}

/** Splits the bundle into ConfigMaps. A Secret is avoided, because checks on a manifest repository would reject it. */
function bundleParts(settings: OperatorSettings): KubeObject[] {
  const { hash, gzipped } = bundleOperator();
  return Array.from({ length: Math.ceil(gzipped.length / BUNDLE_PART_BYTES) }, (_, index) => {
    const part = gzipped.subarray(index * BUNDLE_PART_BYTES, (index + 1) * BUNDLE_PART_BYTES);
    const metadata = { name: `${bundleName(settings, hash)}-${index}`, namespace: settings.namespace };
    return objectOf(CONFIG_MAP, metadata, { binaryData: { [`${BUNDLE_KEY}.${index}`]: part.toString("base64") } });
  });
}

function webhookObjects(
  config: PlatformConfig,
  settings: OperatorSettings,
): { secretName?: string; objects: InstallObject[] } {
  if (!settings.webhook) return { objects: [] };
  const { secretName, objects, ...trust } = certificateSource(config, settings);
  const configurations = buildWebhookConfigurations({
    ...trust,
    settings,
    failurePolicy: config.webhook.failurePolicy,
  });
  return { secretName, objects: [...objects, buildWebhookService(settings), ...configurations] };
}

function portalObjects(
  config: PlatformConfig,
  settings: OperatorSettings,
  bundle: NodePodArgs["bundle"],
): InstallObject[] {
  if (!config.portal) return [];
  const args = { settings, portal: config.portal, options: config.operator, common: config.common, bundle };
  return [
    objectOf(SERVICE_ACCOUNT, portal.portalMetadata(settings), {}),
    Object.values(portal.portalGrants(settings)).flatMap(buildGrant),
    portal.buildPortalDeployment(args),
    portal.buildPortalService(settings),
    portal.buildPortalBudget(args),
    portal.buildPortalRoute(args),
  ].flatMap((each) => each ?? []);
}

export function operatorObjects(config: PlatformConfig): InstallObject[] {
  const { operator: options, common, crds, metrics, networkPolicies } = config;
  const settings = operatorSettings(config);
  const { namespace, jobNamespaces } = settings;
  const account = {
    ...config.serviceAccounts.operator,
    name: operatorAccountName(config.serviceAccounts.operator, settings),
  };
  const parts = options.image ? undefined : bundleParts(settings);
  const bundle = parts && { projected: { sources: parts.map(({ metadata: { name } }) => ({ configMap: { name } })) } };
  const configMap = operator.buildSettings(settings, bundleOperator().hash);
  const { secretName: certificateSecret, objects } = webhookObjects(config, settings);
  return [
    crds.manage && !jobNamespaces.names.includes(namespace) && namespaceObject(namespace),
    account.create && buildAccount(account, namespace),
    Object.values(operatorGrants(settings, account.name)).flatMap(buildGrant),
    settings.confinedAccount !== undefined && Object.values(buildConfinement(settings)),
    buildAggregatedRoles(config, settings),
    Object.values(userGrants(config, settings)).flatMap(buildGrant),
    parts,
    configMap,
    operator.buildLease(settings),
    operator.buildPriorityQuota(settings, options),
    operator.buildDeployment({
      settings,
      options,
      common,
      serviceAccount: account.name,
      bundle,
      settingsName: configMap.metadata.name,
      certificateSecret,
    }),
    operator.buildBudget(settings, options.replicas),
    metrics.enabled && metrics.podMonitor && operator.buildPodMonitor(settings, metrics.podMonitor),
    networkPolicies && Object.values(buildNetworkPolicies(settings, networkPolicies.from)),
    objects,
    portalObjects(config, settings, bundle),
  ].flatMap((each) => each || []);
}
