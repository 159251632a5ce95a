import "./components/preflight/node-version";

import { parseStackConfig } from "./components/config/parse-stack-config";
import { readStackConfig } from "./components/config/read-stack-config";
import { asRunError } from "./components/config/run-error";
import { checkCluster } from "./components/preflight/check-cluster";
import { warnAboutConfig } from "./components/preflight/config-warnings";
import { declareStack } from "./components/stack";

export = async function program(): Promise<Record<string, unknown>> {
  try {
    const raw = readStackConfig();
    const config = parseStackConfig(raw);
    await checkCluster(config.cluster);
    await warnAboutConfig(config.cluster, config);
    return declareStack(config, raw.secretKeys);
  } catch (error) {
    throw asRunError("stack config", error);
  }
};
