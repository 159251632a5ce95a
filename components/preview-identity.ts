import type { V1PolicyRule } from "@kubernetes/client-node";
import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { prefixedKind, type Prefixed } from "../operator/api/group-prefix";
import { SPARK_HISTORY_SERVER } from "../operator/api/history-server/kind";
import { S3_BUCKET, S3_CONNECTION } from "../operator/api/history-server/s3";
import { clusterScopedName, type OperatorSettings } from "../operator/api/install/settings";
import * as kinds from "../operator/api/kinds";
import { SPARK_APPLICATION } from "../operator/api/spark-application/kind";
import { SPARK_CONNECT } from "../operator/api/spark-connect/kind";
import { SERVER_KINDS } from "../operator/build/history/build-server";
import { allow } from "../operator/build/rbac/operator-rules";
import { onPlatform, type Platform } from "./entry";
import { installMetadata } from "./manifests/metadata";
import { grantRole } from "./operator-rbac";

export interface PreviewIdentityArgs {
  readonly platform: Platform;
  /** Kubernetes users and groups who may preview, such as those that a cloud role maps to. */
  readonly users?: readonly pulumi.Input<string>[];
  readonly groups?: readonly pulumi.Input<string>[];
  /** Each namespace with routes, history servers or jobs of the stack, and the Secrets that its servers use. */
  readonly secretsByNamespace?: Readonly<Record<string, readonly string[]>>;
}

const get = (apiGroup: string, resources: string[], resourceNames?: string[]): V1PolicyRule => ({
  apiGroups: [apiGroup],
  resources,
  verbs: ["get"],
  resourceNames,
});

/** What a stack may have in any of its namespaces. */
function namespacedRules(install: Prefixed): V1PolicyRule[] {
  const { SECRET, SERVICE_ACCOUNT, ROLE, ROLE_BINDING } = kinds;
  const read = [
    ...SERVER_KINDS.filter((kind) => kind !== SECRET),
    SERVICE_ACCOUNT,
    ROLE,
    ROLE_BINDING,
    SPARK_APPLICATION,
    SPARK_CONNECT,
    SPARK_HISTORY_SERVER,
    S3_BUCKET,
    S3_CONNECTION,
  ];
  return [
    ...read.map((kind) => allow(prefixedKind(kind, install), ["get"])),
    get("networking.k8s.io", ["networkpolicies"]),
  ];
}

function operatorRules(): V1PolicyRule[] {
  return [
    // The bundle's Secret changes its name with each version, so these cannot be named.
    allow(kinds.SECRET, ["get"]),
    allow(kinds.LEASE, ["get"]),
    get("cert-manager.io", ["certificates", "issuers"]),
    get("monitoring.coreos.com", ["podmonitors"]),
    // Without these, a refresh takes the Deployment to be unready.
    { apiGroups: ["apps"], resources: ["replicasets"], verbs: ["list"] },
    allow(kinds.POD, ["list"]),
  ];
}

function clusterRules(install: OperatorSettings, name: string): V1PolicyRule[] {
  return [
    allow(kinds.NAMESPACE, ["get"]),
    // The report counts the jobs that deleting a CRD would kill.
    allow(prefixedKind(SPARK_APPLICATION, install), ["list"]),
    get("apiextensions.k8s.io", ["customresourcedefinitions"]),
    get(
      "admissionregistration.k8s.io",
      ["mutatingwebhookconfigurations", "validatingwebhookconfigurations"],
      [clusterScopedName(install)],
    ),
    get("rbac.authorization.k8s.io", ["clusterroles", "clusterrolebindings"], [clusterScopedName(install), name]),
  ];
}

/** Enough to refresh and preview the stack, and to write nothing. It can read the Secrets that the stack makes. */
export class PreviewIdentity extends pulumi.ComponentResource {
  /** In the operator's namespace. */
  readonly serviceAccount: string;

  constructor(name: string, args: PreviewIdentityArgs, opts?: pulumi.ComponentResourceOptions) {
    const { platform, users = [], groups = [], secretsByNamespace = {} } = args;
    super(
      "spark-operator:index:PreviewIdentity",
      name,
      {},
      { ...onPlatform(args, opts), providers: [platform.cluster.provider] },
    );
    const { settings } = platform;
    const { namespace: home, jobNamespaces } = settings;
    const own = (this.serviceAccount = `${clusterScopedName(settings)}-preview`);
    new k8s.core.v1.ServiceAccount(
      name,
      { metadata: installMetadata({ name: own, namespace: home }, settings) },
      { parent: this },
    );
    const apiGroup = "rbac.authorization.k8s.io";
    const subjects = [
      { kind: "ServiceAccount", name: own, namespace: home },
      ...users.map((user) => ({ apiGroup, kind: "User", name: user })),
      ...groups.map((group) => ({ apiGroup, kind: "Group", name: group })),
    ];

    grantRole(name, { name: own, subjects, rules: clusterRules(settings, own) }, this, settings);
    for (const namespace of new Set([home, ...jobNamespaces.names, ...Object.keys(secretsByNamespace)])) {
      const secrets = [...new Set(secretsByNamespace[namespace])];
      const rules = [
        ...namespacedRules(settings),
        ...(namespace === home ? operatorRules() : []),
        ...(secrets.length > 0 ? [allow(kinds.SECRET, ["get"], secrets)] : []),
      ];
      grantRole(`${name}-${namespace}`, { name: own, namespace, subjects, rules }, this, settings);
    }
    this.registerOutputs({ serviceAccount: own });
  }
}
