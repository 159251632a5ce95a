// Before Spark 3.3, the driver's Kubernetes client drops the fields of the executor template that it does not know.
import type { V1PodSpec } from "@kubernetes/client-node";
import type { ApplicationSpec } from "../../api/spark-application/spec";
import { isTree, ownValue, withoutNulls, type Tree } from "../../api/tree";
import { sparkIsAtLeast } from "./spark-version";

/** Matches the paths in a pod's spec that these patterns end. A path has no list indexes, and starts with a dot. */
const endingIn = (...patterns: string[]): RegExp => new RegExp(`(${patterns.join("|").replaceAll(".", "\\.")})$`);

const UNKNOWN_TO_3_2 = endingIn(
  "^.(hostUsers|hostnameOverride|os|resourceClaims|resources|schedulingGates|workloadRef)",
  "^.(containers|initContainers).(resizePolicy|restartPolicy|restartPolicyRules|resources.claims)",
  "^.volumes.(image|projected.sources.(clusterTrustBundle|podCertificate))",
  ".volumeClaimTemplate.spec.(dataSourceRef|volumeAttributesClassName)",
  ".securityContext.(appArmorProfile|seLinuxChangePolicy|supplementalGroupsPolicy|windowsOptions.hostProcess)",
  ".lifecycle.(stopSignal|postStart.sleep|preStop.sleep)",
  "Probe.grpc|.valueFrom.fileKeyRef|.volumeMounts.recursiveReadOnly",
  ".(matchLabelKeys|mismatchLabelKeys|minDomains|nodeAffinityPolicy|nodeTaintsPolicy)",
);

const UNKNOWN_TO_3_1_ONLY = endingIn(
  "^.(setHostnameAsFQDN|volumes.ephemeral)",
  ".securityContext.seccompProfile|Probe.terminationGracePeriodSeconds",
  "(Execution|.podAffinityTerm).namespaceSelector",
);

const isUnknownToAny = (path: string): boolean => UNKNOWN_TO_3_2.test(path) || UNKNOWN_TO_3_1_ONLY.test(path);

/** Returns whether the application's Spark would drop a field from this part of an executor's pod spec. */
export function losesFields(spec: Pick<ApplicationSpec, "sparkVersion">, part: object | undefined): boolean {
  if (sparkIsAtLeast(spec, 3, 3)) return false;
  return hasPath(part, "", sparkIsAtLeast(spec, 3, 2) ? (path) => UNKNOWN_TO_3_2.test(path) : isUnknownToAny);
}

function hasPath(value: unknown, path: string, matches: (path: string) => boolean): boolean {
  if (Array.isArray(value)) return value.some((item) => hasPath(item, path, matches));
  return (
    isTree(value) &&
    Object.entries(withoutNulls(value)).some(
      ([key, child]) => matches(`${path}.${key}`) || hasPath(child, `${path}.${key}`, matches),
    )
  );
}

/** Copies to an executor's pod the fields that Spark dropped from its template. */
export function restoreDroppedFields(pod: V1PodSpec, template: V1PodSpec): V1PodSpec {
  return restore(pod, template, "") as V1PodSpec;
}

function restore(present: unknown, wanted: unknown, path: string): unknown {
  if (!hasPath(wanted, path, isUnknownToAny)) return present;
  if (Array.isArray(wanted)) return Array.isArray(present) ? restoreItems(present, wanted, path) : wanted;
  // The API server has turned a volume that lost its source into an emptyDir, so the whole volume is replaced.
  if (!isTree(present) || path === ".volumes") return wanted;
  // Spark's decommissioning script replaces the template's hook, and a hook can have only one action.
  if (path.endsWith(".preStop") && present.exec) return present;
  const restored = Object.entries(wanted as Tree).map(([key, value]) => {
    const own = ownValue(present, key);
    const at = `${path}.${key}`;
    return [key, isUnknownToAny(at) ? (own ?? value) : restore(own, value, at)] as const;
  });
  return { ...present, ...Object.fromEntries(restored.filter(([, value]) => value !== undefined)) };
}

/** Spark moves its own container to the end, and appends to the other lists, so unnamed items keep their index. */
function restoreItems(present: unknown[], wanted: unknown[], path: string): unknown[] {
  const identify = (item: unknown, index: number): unknown => (isTree(item) && (item.mountPath ?? item.name)) || index;
  const originals = new Map(wanted.map((item, index) => [identify(item, index), item]));
  return present.map((item, index) => restore(item, originals.get(identify(item, index)), path));
}
