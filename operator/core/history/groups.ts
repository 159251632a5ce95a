import type { V1PodTemplateSpec } from "@kubernetes/client-node";
import type { HistoryServer } from "../../api/history-server/kind";
import type { GroupSpec, HistoryConfig } from "../../api/history-server/role";
import { refuse } from "../../api/invalid-input";
import { derivedName } from "../../api/names";
import { mergeTrees } from "../../api/tree";

const DEFAULT_GROUP = "default";
const MAX_GROUPS = 50;
/** This limit leaves room in a 63-character name for the server's name and a suffix. */
const MAX_GROUP_NAME_LENGTH = 40;

/** A role group merged with its role. Defaults are applied after the merge, so they cannot hide the role's values. */
export interface Group {
  readonly name: string;
  /** The name of the group's ConfigMap, Deployment, Service and route. */
  readonly objectName: string;
  /** The group's path in the spec, for error messages. */
  readonly key: string;
  readonly replicas: number;
  readonly config: HistoryConfig;
  readonly command?: string[];
  readonly env: Record<string, string>;
  readonly conf: Record<string, string>;
  readonly podOverrides: V1PodTemplateSpec[];
}

/** Returns the server's groups sorted by name, with `default` first. */
export function groupsOf({ metadata, spec }: HistoryServer): Group[] {
  const { roleGroups = {}, ...role } = spec.sparkHistory;
  const names = Object.keys(roleGroups).sort(
    (left, right) => Number(right === DEFAULT_GROUP) - Number(left === DEFAULT_GROUP) || (left < right ? -1 : 1),
  );
  if (names.length > MAX_GROUPS)
    refuse("spec.sparkHistory.roleGroups", undefined, `has more than ${MAX_GROUPS} groups: split the server`);
  return (names.length > 0 ? names : [DEFAULT_GROUP]).map((name) => {
    const group = roleGroups[name] ?? {};
    const key = names.length > 0 ? `spec.sparkHistory.roleGroups.${name}` : "spec.sparkHistory";
    if (name.length > MAX_GROUP_NAME_LENGTH)
      refuse(key, undefined, `has a name that is too long: use at most ${MAX_GROUP_NAME_LENGTH} characters`);
    return {
      name,
      key,
      objectName: derivedName(metadata.name, name),
      replicas: spec.clusterOperation?.stopped ? 0 : (group.replicas ?? 1),
      ...inherit(role, group),
    };
  });
}

function inherit(
  role: GroupSpec,
  group: GroupSpec,
): Pick<Group, "config" | "command" | "env" | "conf" | "podOverrides"> {
  const confOf = ({ configOverrides }: GroupSpec): object | undefined => configOverrides?.["spark-defaults.conf"];
  const config = mergeTrees(normaliseAliases(role.config), normaliseAliases(group.config)) as HistoryConfig;
  // minAvailable and maxUnavailable are mutually exclusive, so a group's budget replaces the role's without merging.
  const podDisruptionBudget = group.config?.podDisruptionBudget ?? role.config?.podDisruptionBudget;
  return {
    config: { ...config, podDisruptionBudget },
    command: [group.commandArgsOverrides, role.commandArgsOverrides].find((command) => command?.length),
    env: { ...role.envOverrides, ...group.envOverrides },
    conf: { ...confOf(role), ...confOf(group) },
    podOverrides: [role.podOverride, group.podOverride].filter((override) => override !== undefined),
  };
}

/** Normalises settings that have two names, so that a group overrides its role whichever name each uses. */
function normaliseAliases({ size, storageClass, ...config }: HistoryConfig = {}): HistoryConfig {
  const { fsEnentLogRollingMaxFiles, ...history } = config.history ?? {};
  return {
    ...config,
    resources: { ...config.resources, storage: { capacity: size, storageClass, ...config.resources?.storage } },
    history: config.history && { fsEventLogRollingMaxFiles: fsEnentLogRollingMaxFiles, ...history },
  };
}
