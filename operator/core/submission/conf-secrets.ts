// The Secret mounts and environment variables that Spark properties add to a pod.
import type { V1EnvVar } from "@kubernetes/client-node";
import { isObjectName } from "../../api/kubernetes-syntax";
import type { Role } from "../../api/spark-application/role";
import { mountVolume, volumeNameFor, type Mounted } from "../pods";
import type { SparkConf } from "./spark-conf";

export function secretMounts(conf: SparkConf, role: Role): Mounted[] {
  const prefix = `spark.kubernetes.${role}.secrets.`;
  return conf.withPrefix(prefix).map(([secretName, path]) => {
    if (!isObjectName(secretName) || !path)
      conf.refuse(prefix + secretName, "must map a Secret's name to a mount path");
    return mountVolume({ name: volumeNameFor(secretName, "volume"), secret: { secretName } }, path);
  });
}

export function secretVariables(conf: SparkConf, role: Role): V1EnvVar[] {
  const prefix = `spark.kubernetes.${role}.secretKeyRef.`;
  return conf.withPrefix(prefix).map(([variable, reference]) => {
    const [, name = "", key = ""] = /^([^:]+):([-.\w]+)$/.exec(reference) ?? [];
    if (!isObjectName(name))
      conf.refuse(prefix + variable, "must give a Secret's name and one of its keys, as name:key");
    return { name: variable, valueFrom: { secretKeyRef: { name, key } } };
  });
}
