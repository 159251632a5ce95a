import type { HistoryServer } from "../api/history-server/kind";
import type { KubeObject } from "../api/kinds";
import { LABELS } from "../api/labels";

export function metadataOf({ metadata }: HistoryServer, name: string): KubeObject["metadata"] {
  const labels = { "app.kubernetes.io/name": "spark-history-server", [LABELS.historyServer]: metadata.name };
  return { name, namespace: metadata.namespace, labels };
}

/** A Deployment's selector cannot be changed, so neither can this. */
export function selectorOf({ metadata }: HistoryServer, group: string): Record<string, string> {
  return { [LABELS.historyServer]: metadata.name, [LABELS.historyGroup]: group };
}
