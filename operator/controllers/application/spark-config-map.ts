import type { OperatorSettings } from "../../api/install/settings";
import { refuse } from "../../api/invalid-input";
import { CONFIG_MAP } from "../../api/kinds";
import { withDefaults } from "../../api/spark-application/defaults";
import type { Application } from "../../api/spark-application/kind";
import { withStackDefaults } from "../../build/application/stack-defaults";
import type { SubmissionRequest } from "../../build/submission/build-submission";
import { parseProperties } from "../../build/submission/java-properties";
import { DEFAULTS_FILE } from "../../build/submission/user-conf";
import type { KubeClient } from "../../kube/client";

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
