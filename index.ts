import * as pulumi from "@pulumi/pulumi";
import { checkReachable } from "./components/cluster";
import { parseStackConfig } from "./components/config/parse-stack-config";
import { readStackConfig } from "./components/config/read-stack-config";
import type { StackConfig } from "./components/config/schema";
import { SparkPlatform } from "./components/platform";
import { InvalidInput } from "./operator/api/invalid-input";

async function checkedConfig(): Promise<{ config: StackConfig; secretKeys: readonly string[] }> {
  try {
    const raw = readStackConfig();
    const config = parseStackConfig(raw);
    await checkReachable(config.cluster);
    return { config, secretKeys: raw.secretKeys };
  } catch (error) {
    // Pulumi prints a RunError without a stack trace.
    throw error instanceof InvalidInput ? new pulumi.RunError(`stack config: ${error.message}`) : error;
  }
}

function mapValues<From, To>(map: Record<string, From>, convert: (value: From) => To): Record<string, To> {
  return Object.fromEntries(Object.entries(map).map(([name, value]) => [name, convert(value)]));
}

export = async function program(): Promise<Record<string, unknown>> {
  const { config, secretKeys } = await checkedConfig();
  const { routes, historyServers } = new SparkPlatform("spark", { config, secretKeys });
  return {
    operatorNamespace: config.namespace,
    jobNamespaces: config.jobNamespaces.names,
    sparkServiceAccount: config.serviceAccounts.spark.name,
    uiUrlFormat: config.ui.urlFormat,
    routes: mapValues(routes, ({ url, sparkConf }) => ({ url, sparkConf })),
    historyServers: mapValues(historyServers, ({ url }) => url),
  };
};
