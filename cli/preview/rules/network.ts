// Which pods may reach Spark's.
import type { OperatorSettings } from "../../../operator/api/install/settings";
import type { ResourceChange } from "../plan/changes";
import { listed } from "../text/markdown";
import { gainedAndLost, impactsIn, onSetting, onSettings, proposes, type Rule } from "./rule";

export const policies: Rule = ({ changes }) => {
  const placesOf = (isMeant: (change: ResourceChange) => unknown): string => {
    const meant = changes.filter((change) => change.kind === "NetworkPolicy" && isMeant(change));
    return listed([...new Set(meant.map(({ name }) => name.split("/")[0]!))].sort());
  };
  const removed = placesOf(({ after }) => !after);
  const added = placesOf(({ before }) => !before);
  const changed = placesOf((change) => proposes(change, "spec"));
  return impactsIn([
    removed && `Removes NetworkPolicies in ${removed}, so any pod may reach what they guarded, past a route's login.`,
    added && `Adds NetworkPolicies in ${added}, which close Spark's ports to all but the pods that they name.`,
    changed && `Changes which pods the NetworkPolicies in ${changed} admit.`,
  ]);
};

export const executorPolicies = onSetting<boolean>(
  "executorNetworkPolicies",
  (isOn) => `The executors of jobs on Spark 4.2 or later get ${isOn ? "a" : "no"} NetworkPolicy from their next start.`,
);

/** Before 0.3.0 there was no such setting, and no policy. */
const clientsOf = ({ connectClientNamespaces = "all" }: Partial<OperatorSettings>): string[] | "all" =>
  connectClientNamespaces;

export const connectClients = onSettings(({ before, after }, { changes }) => {
  const from = clientsOf(before);
  const to = clientsOf(after);
  // With `networkPolicies`, the setting is "all" because those policies close the servers' ports.
  const isHandedOver = changes.some(({ kind, before: existed }) => kind === "NetworkPolicy" && !existed);
  if (to === "all") return from !== to && !isHandedOver && "Lets pods in every namespace use any Connect server.";
  if (from === "all")
    return `Connect servers admit only pods in ${["their own namespace", listed(to)].filter(Boolean).join(" and ")}.`;
  const [gained, lost] = gainedAndLost(to, from).map(listed);
  return [
    gained && `Lets pods in ${gained} use any Connect server.`,
    lost && `Keeps pods in ${lost} from other namespaces' Connect servers.`,
  ];
});
