import type { HistoryServer } from "../../api/history-server/kind";
import type { KubeObject } from "../../api/kinds";
import { labelsOf } from "../../api/labels";

export function metadataOf(server: HistoryServer, name: string): KubeObject["metadata"] {
  const { metadata } = server;
  const labels = { "app.kubernetes.io/name": "spark-history-server", [labelsOf(server).historyServer]: metadata.name };
  return { name, namespace: metadata.namespace, labels };
}

/** A Deployment's selector is immutable, so these labels must never change. */
export function selectorOf(server: HistoryServer, group: string): Record<string, string> {
  const { historyServer, historyGroup } = labelsOf(server);
  return { [historyServer]: server.metadata.name, [historyGroup]: group };
}
