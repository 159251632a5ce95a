import { refuse } from "../api/invalid-input";
import { CONFIG_MAP } from "../api/kinds";
import { withDefaults } from "../api/spark-application/defaults";
import type { Application } from "../api/spark-application/kind";
import type { KubeClient } from "../kubernetes/client";
import type { OperatorSettings } from "../settings";
import type { SubmissionRequest } from "../submission/build-submission";
import { parseProperties } from "../submission/java-properties";
import { DEFAULTS_FILE } from "../submission/user-conf";
import { withStackDefaults } from "./stack-defaults";

export interface Configured extends Pick<SubmissionRequest, "application" | "sparkConfigMapData"> {
  /** The properties that the job sets, in sparkConf or its spark-defaults.conf, over the stack's. */
  readonly conf: Readonly<Record<string, string>>;
}

/** Reads the application's sparkConfigMap, and fills the defaults that had to wait for it. */
export async function configure(client: KubeClient, own: Application, settings: OperatorSettings): Promise<Configured> {
  const { metadata, spec } = own;
  const configMap = spec.sparkConfigMap
    ? ((await client.get(CONFIG_MAP, { namespace: metadata.namespace, name: spec.sparkConfigMap })) ??
      refuse("spec.sparkConfigMap", spec.sparkConfigMap, "does not exist: create it first"))
    : undefined;
  const fileConf = Object.fromEntries(parseProperties(configMap?.data?.[DEFAULTS_FILE] ?? ""));
  const application = withStackDefaults(
    { ...own, spec: configMap ? withDefaults(spec, fileConf) : spec },
    settings,
    fileConf,
  );
  return { application, sparkConfigMapData: configMap?.data, conf: { ...fileConf, ...application.spec.sparkConf } };
}
