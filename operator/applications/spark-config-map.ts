import { refuse } from "../api/invalid-input";
import { CONFIG_MAP } from "../api/kinds";
import { withDefaults } from "../api/spark-application/defaults";
import type { Application } from "../api/spark-application/kind";
import type { KubeClient } from "../kubernetes/client";
import type { SubmissionRequest } from "../submission/build-submission";
import { parseProperties } from "../submission/java-properties";
import { DEFAULTS_FILE } from "../submission/user-conf";

export interface Configured extends Pick<SubmissionRequest, "application" | "sparkConfigMapData"> {
  /** The properties that the job sets, in sparkConf or in its spark-defaults.conf. */
  readonly conf: Readonly<Record<string, string>>;
}

/** Reads the application's sparkConfigMap, and fills the defaults that had to wait for it. */
export async function withSparkConfigMap(client: KubeClient, application: Application): Promise<Configured> {
  const { metadata, spec } = application;
  if (!spec.sparkConfigMap) return { application, conf: spec.sparkConf ?? {} };
  const { data = {} } =
    (await client.get(CONFIG_MAP, { namespace: metadata.namespace, name: spec.sparkConfigMap })) ??
    refuse("spec.sparkConfigMap", spec.sparkConfigMap, "does not exist: create it first");
  const fileConf = Object.fromEntries(parseProperties(data[DEFAULTS_FILE] ?? ""));
  const conf = { ...fileConf, ...spec.sparkConf };
  return { application: { ...application, spec: withDefaults(spec, fileConf) }, sparkConfigMapData: data, conf };
}
