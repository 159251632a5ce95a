import "./components/preflight/node-version";

import { parseStackConfig } from "./components/config/parse-stack-config";
import { readStackConfig, warnOfMisprefixedKeys } from "./components/config/read-stack-config";
import { asRunError } from "./components/config/run-error";
import { checkCluster } from "./components/preflight/check-cluster";
import { keepInPlace } from "./components/preflight/team-namespaces";
import { declareStack } from "./components/stack";

export = async function program(): Promise<Record<string, unknown>> {
  try {
    await warnOfMisprefixedKeys();
    const raw = readStackConfig();
    const config = parseStackConfig(raw);
    await checkCluster(config.cluster);
    return declareStack(await keepInPlace(config), raw.secretKeys);
  } catch (error) {
    throw asRunError("stack config", error);
  }
};
