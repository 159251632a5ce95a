import type { V1JobSpec, V1PolicyRule } from "@kubernetes/client-node";
import { contentHash } from "../../operator/api/content-hash";
import { dnsLabel } from "../../operator/api/fields";
import { OPERATOR_NAME } from "../../operator/api/install/settings";
import { parseInput, refuse } from "../../operator/api/invalid-input";
import * as kinds from "../../operator/api/kinds";
import { ANNOTATIONS } from "../../operator/api/labels";
import { mergeTrees } from "../../operator/api/tree";
import { allow } from "../../operator/core/rbac";
import { bundleScript } from "../bundle/bundle";
import type { SetupJobConfig } from "../config/setup-job-schema";
import { buildGrant } from "./rbac";
import { buildSetupPod, hasWaits, MAIN_CONTAINER, SCRIPT_KEY, WAITER_KEY, type SetupContext } from "./setup-pod";

export { SCRIPT_PATH, type SetupContext } from "./setup-pod";

/** A mesh's proxy that is injected as an ordinary container never exits, so the Job would never complete. */
const NATIVE_SIDECARS = {
  "sidecar.istio.io/nativeSidecar": "true",
  "config.alpha.linkerd.io/proxy-enable-native-sidecar": "true",
};

export interface Place {
  readonly name: string;
  readonly namespace: string;
}

/**
 * Returns the name of a Job's service account, Role, RoleBinding and ConfigMap. It has a suffix because unrelated
 * objects often have the Job's own name.
 */
export function setupAccountName(jobName: string): string {
  return `${jobName}-setup`;
}

/** Builds all the objects of a set-up Job, in the order in which to apply them. The Job comes last. */
export function buildSetupJob(place: Place, spec: SetupJobConfig, context: SetupContext): kinds.KubeObject[] {
  const { name, namespace } = place;
  // Kubernetes copies a Job's name into a label, so the name must fit one.
  parseInput(dnsLabel, name, { root: "name" });
  if (spec.waitFor.jobs.includes(name)) refuse("waitFor.jobs", name, "is this Job itself: remove it");
  const labels = {
    "app.kubernetes.io/name": name,
    "app.kubernetes.io/component": "setup-job",
    "app.kubernetes.io/part-of": OPERATOR_NAME,
    ...context.common.labels,
    ...spec.labels,
  };
  const own = { name: setupAccountName(name), namespace, labels };
  const jobSpec: V1JobSpec = {
    backoffLimit: spec.backoffLimit,
    activeDeadlineSeconds: spec.activeDeadlineSeconds,
    podFailurePolicy: failurePolicy(spec),
    template: {
      metadata: { labels, annotations: context.common.annotations },
      spec: buildSetupPod(own.name, spec, context),
    },
  };
  // The hash leaves out the init container's script and the meshes' annotations, so that a new release of either does
  // not rerun users' Jobs.
  const hash = contentHash([jobSpec, { script: spec.script, revision: spec.revision, annotations: spec.annotations }]);
  const annotations = { ...spec.annotations, [ANNOTATIONS.contentHash]: hash };
  const data = { [SCRIPT_KEY]: spec.script, [WAITER_KEY]: hasWaits(spec) ? bundleScript("wait-for") : undefined };
  return withoutBlanks([
    kinds.objectOf(kinds.SERVICE_ACCOUNT, { ...own, annotations: spec.serviceAccountAnnotations }, {}),
    ...(hasWaits(spec) ? grant(own, waitRules(spec)) : []),
    ...(spec.script || hasWaits(spec) ? [kinds.objectOf(kinds.CONFIG_MAP, own, { data })] : []),
    kinds.objectOf(
      kinds.JOB,
      { name, namespace, labels, annotations },
      { spec: mergeTrees({ template: { metadata: { annotations: NATIVE_SIDECARS } } }, jobSpec) },
    ),
  ]);
}

function failurePolicy({ fatalExitCodes }: SetupJobConfig): V1JobSpec["podFailurePolicy"] {
  // The API server requires the exit codes to be sorted and unique.
  const values = [...new Set(fatalExitCodes)].sort((left, right) => left - right);
  const onExitCodes = { containerName: MAIN_CONTAINER, operator: "In", values };
  return values.length > 0 ? { rules: [{ action: "FailJob", onExitCodes }] } : undefined;
}

function waitRules({ waitFor: { jobs, services } }: SetupJobConfig): V1PolicyRule[] {
  // EndpointSlices have generated names, so the rule cannot be limited to named objects.
  const slices = { apiGroups: ["discovery.k8s.io"], resources: ["endpointslices"], verbs: ["list"] };
  return [
    ...(jobs.length > 0 ? [allow(kinds.JOB, ["get"], jobs)] : []),
    ...(services.length > 0 ? [allow(kinds.SERVICE, ["get"], services), slices] : []),
  ];
}

function grant(metadata: Place, rules: V1PolicyRule[]): kinds.KubeObject[] {
  const subjects = [{ kind: kinds.SERVICE_ACCOUNT.kind, name: metadata.name, namespace: metadata.namespace }];
  return buildGrant({ ...metadata, rules, subjects }) as kinds.KubeObject[];
}

/**
 * Drops empty lists and annotations, which the API server would not store. The result is a deep copy, because a
 * reference shared between objects would become a YAML alias.
 */
function withoutBlanks(objects: kinds.KubeObject[]): kinds.KubeObject[] {
  const isBlank = (key: string, value: unknown): boolean =>
    (Array.isArray(value) || key === "annotations") && Object.keys(value ?? {}).length === 0;
  const json = JSON.stringify(objects, (key, value: unknown) => (isBlank(key, value) ? undefined : value));
  return JSON.parse(json) as kinds.KubeObject[];
}
