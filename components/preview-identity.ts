import type { V1PolicyRule } from "@kubernetes/client-node";
import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { SPARK_HISTORY_SERVER } from "../operator/api/history-server/kind";
import { S3_BUCKET, S3_CONNECTION } from "../operator/api/history-server/s3";
import * as kinds from "../operator/api/kinds";
import { SPARK_APPLICATION } from "../operator/api/spark-application/kind";
import { SERVER_KINDS } from "../operator/history/build-server";
import { allow } from "../operator/permissions";
import { OPERATOR_NAME } from "../operator/settings";
import { onPlatform, type Platform } from "./entry";
import { grantRole } from "./grant-role";
import { installed } from "./manifests/metadata";

const NAME = `${OPERATOR_NAME}-preview`;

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
function namespacedRules(): V1PolicyRule[] {
  const { SECRET, SERVICE_ACCOUNT, ROLE, ROLE_BINDING } = kinds;
  const read = [
    ...SERVER_KINDS.filter((kind) => kind !== SECRET),
    SERVICE_ACCOUNT,
    ROLE,
    ROLE_BINDING,
    SPARK_APPLICATION,
    SPARK_HISTORY_SERVER,
    S3_BUCKET,
    S3_CONNECTION,
  ];
  return [...read.map((kind) => allow(kind, ["get"])), get("networking.k8s.io", ["networkpolicies"])];
}

function operatorRules(): V1PolicyRule[] {
  return [
    // The bundle's Secret changes its name with each version, so these cannot be named.
    allow(kinds.SECRET, ["get"]),
    allow(kinds.LEASE, ["get"]),
    get("monitoring.coreos.com", ["podmonitors"]),
    // Without these, a refresh takes the Deployment to be unready.
    { apiGroups: ["apps"], resources: ["replicasets"], verbs: ["list"] },
    allow(kinds.POD, ["list"]),
  ];
}

function clusterRules(): V1PolicyRule[] {
  return [
    allow(kinds.NAMESPACE, ["get"]),
    // The report counts the jobs that deleting a CRD would kill.
    allow(SPARK_APPLICATION, ["list"]),
    get("apiextensions.k8s.io", ["customresourcedefinitions"]),
    get(
      "admissionregistration.k8s.io",
      ["mutatingwebhookconfigurations", "validatingwebhookconfigurations"],
      [OPERATOR_NAME],
    ),
    get("rbac.authorization.k8s.io", ["clusterroles", "clusterrolebindings"], [OPERATOR_NAME, NAME]),
  ];
}

/** Enough to refresh and preview the stack, and to write nothing. It can read the Secrets that the stack makes. */
export class PreviewIdentity extends pulumi.ComponentResource {
  /** In the operator's namespace. */
  readonly serviceAccount = NAME;

  constructor(name: string, args: PreviewIdentityArgs, opts?: pulumi.ComponentResourceOptions) {
    const { platform, users = [], groups = [], secretsByNamespace = {} } = args;
    super(
      "spark-operator:index:PreviewIdentity",
      name,
      {},
      { ...onPlatform(args, opts), providers: [platform.cluster.provider] },
    );
    const { namespace: home, jobNamespaces } = platform.settings;
    new k8s.core.v1.ServiceAccount(name, { metadata: installed({ name: NAME, namespace: home }) }, { parent: this });
    const apiGroup = "rbac.authorization.k8s.io";
    const subjects = [
      { kind: "ServiceAccount", name: NAME, namespace: home },
      ...users.map((user) => ({ apiGroup, kind: "User", name: user })),
      ...groups.map((group) => ({ apiGroup, kind: "Group", name: group })),
    ];

    grantRole(name, { name: NAME, subjects, rules: clusterRules() }, this);
    for (const namespace of new Set([home, ...jobNamespaces.names, ...Object.keys(secretsByNamespace)])) {
      const secrets = [...new Set(secretsByNamespace[namespace])];
      const rules = [
        ...namespacedRules(),
        ...(namespace === home ? operatorRules() : []),
        ...(secrets.length > 0 ? [allow(kinds.SECRET, ["get"], secrets)] : []),
      ];
      grantRole(`${name}-${namespace}`, { name: NAME, namespace, subjects, rules }, this);
    }
    this.registerOutputs({ serviceAccount: NAME });
  }
}
