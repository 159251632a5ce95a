// What executors need so that their logs can be found after their pods are gone.
import type { V1EnvVar, V1Pod } from "@kubernetes/client-node";
import { escapeVariableReferences } from "../../api/kubernetes-syntax";
import { ownValue } from "../../api/tree";
import { findSparkContainer } from "../pods";

const POD_NAME_VARIABLE = "SPARK_LOG_POD_NAME";

export interface ExecutorLogs {
  /** The stack's ui.logUrl, with every placeholder filled but that of the pod's name. */
  readonly url?: string;
  /** Whether the kubelet puts a failed executor's last lines in its pod's status, before Spark deletes the pod. */
  readonly keepsLastLines?: boolean;
}

/** The values are Kubernetes names and numbers, which need no encoding. A placeholder without a value stays. */
export function fillLogUrl(template: string, values: Readonly<Record<string, string>>): string {
  return template.replace(/\{\{ ?\$(\w+) ?\}\}/g, (_, name: string) => ownValue(values, name) ?? `{{$${name}}}`);
}

/** An executor reports each SPARK_LOG_URL_ variable to its driver, which shows it in the UI and writes it to the event log. */
function linkVariables(url: string): V1EnvVar[] {
  return [
    { name: POD_NAME_VARIABLE, valueFrom: { fieldRef: { fieldPath: "metadata.name" } } },
    {
      name: "SPARK_LOG_URL_LOG",
      value: url.split("{{$podName}}").map(escapeVariableReferences).join(`$(${POD_NAME_VARIABLE})`),
    },
  ];
}

export function withExecutorLogs(template: V1Pod, { url, keepsLastLines }: ExecutorLogs = {}): V1Pod {
  if (!url && !keepsLastLines) return template;
  const { containers } = template.spec!;
  const spark = findSparkContainer(containers, "executor")!;
  const changed = {
    ...(keepsLastLines && { terminationMessagePolicy: "FallbackToLogsOnError" }),
    ...spark,
    ...(url && { env: [...linkVariables(url), ...(spark.env ?? [])] }),
  };
  return { ...template, spec: { ...template.spec, containers: containers.map((it) => (it === spark ? changed : it)) } };
}
