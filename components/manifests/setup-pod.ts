import type { V1Container, V1EnvVar, V1PodSpec, V1Volume } from "@kubernetes/client-node";
import { mirrorImage, pullSecretsOf, type PodDefaults } from "../../operator/api/install/pod-defaults";
import { restrictedPod } from "../../operator/core/pods";
import type { SetupJobConfig } from "../config/setup-job-schema";
import { NOBODY, RESTRICTED_CONTAINER } from "./node-pod";

export const MAIN_CONTAINER = "setup";
export const SCRIPT_KEY = "script";
export const WAITER_KEY = "wait-for.js";

const SCRIPT_DIRECTORY = "/opt/setup";
export const SCRIPT_PATH = `${SCRIPT_DIRECTORY}/${SCRIPT_KEY}`;

const CA_DIRECTORY = "/etc/setup/ca";
const CA_KEY = "ca.crt";

export interface SetupContext {
  readonly common: PodDefaults;
  readonly nodeImage: string;
}

export function hasWaits({ waitFor }: SetupJobConfig): boolean {
  return waitFor.jobs.length + waitFor.services.length > 0;
}

/**
 * Builds a set-up Job's pod spec, which by default meets the restricted Pod Security profile. `ownName` is the name of
 * the Job's service account and ConfigMap.
 */
export function buildSetupPod(ownName: string, spec: SetupJobConfig, context: SetupContext): V1PodSpec {
  const isRoot = (spec.securityContext?.runAsUser ?? spec.podSecurityContext?.runAsUser) === 0;
  const files = [scriptVolume(ownName, spec), caVolume(spec)].filter((file) => file !== undefined);
  const waiter = { name: "waiter", configMap: { name: ownName } };
  return {
    serviceAccountName: ownName,
    restartPolicy: spec.restartPolicy,
    enableServiceLinks: false,
    imagePullSecrets: pullSecretsOf(context.common),
    securityContext: { ...restrictedPod(NOBODY, context.common), runAsNonRoot: !isRoot, ...spec.podSecurityContext },
    nodeSelector: spec.nodeSelector,
    tolerations: spec.tolerations,
    initContainers: hasWaits(spec) ? [waitContainer(spec, context)] : [],
    containers: [mainContainer(spec, files, context)],
    volumes: [{ name: "tmp", emptyDir: {} }, ...files.map(({ volume }) => volume), ...(hasWaits(spec) ? [waiter] : [])],
  };
}

interface MountedVolume {
  readonly volume: V1Volume;
  readonly mountPath: string;
}

function scriptVolume(ownName: string, { script, scriptFrom }: SetupJobConfig): MountedVolume | undefined {
  if (!script && !scriptFrom) return undefined;
  const { secret, configMap = ownName, key = SCRIPT_KEY } = scriptFrom ?? {};
  const file = { defaultMode: 0o555, items: [{ key, path: SCRIPT_KEY }] };
  const source = secret ? { secret: { secretName: secret, ...file } } : { configMap: { name: configMap, ...file } };
  return { volume: { name: "script", ...source }, mountPath: SCRIPT_DIRECTORY };
}

function caVolume({ caSecret }: SetupJobConfig): MountedVolume | undefined {
  // Only ca.crt is mounted, because such a Secret often holds a private key too.
  const secret = { secretName: caSecret, items: [{ key: CA_KEY, path: CA_KEY }] };
  return caSecret ? { volume: { name: "ca", secret }, mountPath: CA_DIRECTORY } : undefined;
}

function defaultCommand({ script, scriptFrom }: SetupJobConfig): string[] | undefined {
  if (script && !script.startsWith("#!")) return ["/bin/sh", SCRIPT_PATH];
  return script || scriptFrom ? [SCRIPT_PATH] : undefined;
}

function environment({ env, caSecret }: SetupJobConfig): V1EnvVar[] {
  const trusting = caSecret ? ["NODE_EXTRA_CA_CERTS", "OS_CACERT"] : [];
  const defaults = [
    { name: "HOME", value: "/tmp" },
    ...trusting.map((name) => ({ name, value: `${CA_DIRECTORY}/${CA_KEY}` })),
  ];
  return [...defaults.filter(({ name }) => !env.some((own) => own.name === name)), ...env];
}

function mainContainer(spec: SetupJobConfig, files: MountedVolume[], { common, nodeImage }: SetupContext): V1Container {
  return {
    name: MAIN_CONTAINER,
    image: mirrorImage(spec.image ?? nodeImage, common),
    imagePullPolicy: spec.imagePullPolicy,
    command: spec.command ?? defaultCommand(spec),
    args: spec.args,
    env: environment(spec),
    envFrom: spec.envFrom,
    resources: spec.resources,
    securityContext: { ...RESTRICTED_CONTAINER, ...spec.securityContext },
    terminationMessagePolicy: "FallbackToLogsOnError",
    volumeMounts: [
      { name: "tmp", mountPath: "/tmp" },
      ...files.map(({ volume, mountPath }) => ({ name: volume.name, mountPath, readOnly: true })),
    ],
  };
}

function waitContainer({ waitFor, resources }: SetupJobConfig, { common, nodeImage }: SetupContext): V1Container {
  return {
    name: "wait",
    image: mirrorImage(nodeImage, common),
    command: ["node", `${SCRIPT_DIRECTORY}/${WAITER_KEY}`],
    args: [...waitFor.services.map((name) => `Service/${name}`), ...waitFor.jobs.map((name) => `Job/${name}`)],
    env: [{ name: "NAMESPACE", valueFrom: { fieldRef: { fieldPath: "metadata.namespace" } } }],
    // A ResourceQuota that requires requests or limits requires them of init containers too.
    resources,
    securityContext: RESTRICTED_CONTAINER,
    terminationMessagePolicy: "FallbackToLogsOnError",
    volumeMounts: [{ name: "waiter", mountPath: SCRIPT_DIRECTORY, readOnly: true }],
  };
}
