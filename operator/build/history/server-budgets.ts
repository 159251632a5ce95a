import type { HistoryServer } from "../../api/history-server/kind";
import type { Budget } from "../../api/history-server/role";
import { refuse } from "../../api/invalid-input";
import { DISRUPTION_BUDGET, objectOf, type KubeObject } from "../../api/kinds";
import { labelsOf } from "../../api/labels";
import type { Group } from "./groups";
import { metadataOf } from "./server-metadata";

/** A pod under two budgets can never be evicted, so the role's leaves out the groups that have their own. */
export function buildBudgets(server: HistoryServer, groups: readonly Group[]): KubeObject[] {
  const build = (name: string, budget: Budget, members: readonly Group[], key: string): KubeObject => {
    if ((budget.minAvailable === undefined) === (budget.maxUnavailable === undefined)) {
      refuse(key, undefined, "needs exactly one of minAvailable and maxUnavailable");
    }
    const selector = {
      matchLabels: { [labelsOf(server).historyServer]: server.metadata.name },
      matchExpressions: [
        { key: labelsOf(server).historyGroup, operator: "In", values: members.map((group) => group.name) },
      ],
    };
    return objectOf(DISRUPTION_BUDGET, metadataOf(server, name), { spec: { ...budget, selector } });
  };
  const ownBudgets = groups.flatMap((group) => {
    const budget = group.config.podDisruptionBudget;
    return budget ? [build(group.objectName, budget, [group], `${group.key}.config.podDisruptionBudget`)] : [];
  });
  const shared = server.spec.sparkHistory.podDisruptionBudget;
  const others = groups.filter(({ config }) => !config.podDisruptionBudget);
  if (!shared || others.length === 0) return ownBudgets;
  return [...ownBudgets, build(server.metadata.name, shared, others, "spec.sparkHistory.podDisruptionBudget")];
}
