// Kubernetes types that an application embeds. They stay opaque in the CRD, and the API server checks them in a dry
// run. Spelt out here is only what our own code walks through, or what people often leave unquoted.
import type * as k8s from "@kubernetes/client-node";
import { z } from "zod";
import { integer, numericText, text, textList, textMap } from "./fields";
import { isTree, withoutNulls } from "./tree";

function partly<Type>(optional: z.ZodRawShape = {}, required: z.ZodRawShape = {}): z.ZodType<Type> {
  const schema = z.looseObject(optional).partial().extend(required);
  return z.preprocess((value) => (isTree(value) ? withoutNulls(value) : value), schema) as unknown as z.ZodType<Type>;
}

const name = { name: text };
const quantities = z.record(z.string(), z.union([z.string(), z.number()], "is not a quantity, such as 500m or 1Gi"));

export const envVar = partly<k8s.V1EnvVar>({ value: numericText }, name);
export const envSource = partly<k8s.V1EnvFromSource>();
export const volume = partly<k8s.V1Volume>(
  { emptyDir: partly(), hostPath: partly(), nfs: partly(), persistentVolumeClaim: partly() },
  name,
);
export const volumeMount = partly<k8s.V1VolumeMount>({ subPath: text }, { ...name, mountPath: text });
export const toleration = partly<k8s.V1Toleration>({ value: text });
export const hostAlias = partly<k8s.V1HostAlias>({ hostnames: textList });
export const securityContext = partly<k8s.V1SecurityContext & k8s.V1PodSecurityContext>({
  runAsUser: integer(0),
  runAsGroup: integer(0),
  fsGroup: integer(0),
  supplementalGroups: z.array(integer(0)),
});

const containerFields = {
  command: textList,
  args: textList,
  env: z.array(envVar),
  envFrom: z.array(envSource),
  ports: z.array(partly({ name: text }, { containerPort: integer(0) })),
  volumeMounts: z.array(volumeMount),
  volumeDevices: z.array(partly({}, name)),
  resources: partly({ requests: quantities, limits: quantities }),
  securityContext,
};

export const container = partly<k8s.V1Container>(containerFields, name);

export const podTemplate = partly<k8s.V1PodTemplateSpec>({
  metadata: partly({ labels: textMap, annotations: textMap, ownerReferences: z.array(partly()) }),
  spec: partly({
    // Spark takes a template's first container for its own, with or without a name.
    containers: z.array(partly({ ...containerFields, ...name })),
    initContainers: z.array(container),
    volumes: z.array(volume),
    tolerations: z.array(toleration),
    hostAliases: z.array(hostAlias),
    imagePullSecrets: z.array(partly()),
    nodeSelector: textMap,
    securityContext,
  }),
}).superRefine((template, context) => {
  const stray = Object.keys(template).find((key) => !["apiVersion", "kind", "metadata", "spec"].includes(key));
  if (stray) context.addIssue(`has the unknown key "${stray}": a pod's fields go under spec`);
});
