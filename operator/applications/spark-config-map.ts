import { InvalidInput, problem } from "../api/invalid-input";
import { CONFIG_MAP } from "../api/kinds";
import { withDefaults } from "../api/spark-application/defaults";
import type { Application } from "../api/spark-application/kind";
import type { KubeClient } from "../kubernetes/client";
import type { SubmissionRequest } from "../submission/build-submission";
import { parseProperties } from "../submission/java-properties";
import { DEFAULTS_FILE } from "../submission/user-conf";

/** Reads the application's sparkConfigMap, and fills the defaults that had to wait for it. */
export async function withSparkConfigMap(
  client: KubeClient,
  application: Application,
): Promise<Pick<SubmissionRequest, "application" | "sparkConfigMapData">> {
  const { metadata, spec } = application;
  if (!spec.sparkConfigMap) return { application };
  const configMap = await client.get(CONFIG_MAP, { namespace: metadata.namespace, name: spec.sparkConfigMap });
  if (!configMap)
    throw new InvalidInput([problem("spec.sparkConfigMap", spec.sparkConfigMap, "does not exist: create it first")]);
  const { data = {} } = configMap;
  const fileConf = Object.fromEntries(parseProperties(data[DEFAULTS_FILE] ?? ""));
  return { application: { metadata, spec: withDefaults(spec, fileConf) }, sparkConfigMapData: data };
}
