import * as pulumi from "@pulumi/pulumi";
import { keysSecretName, ownSecretName } from "../operator/history/credentials";
import { historyServersOf, namespaceOf, platformConfigOf } from "./config/entries";
import type { StackConfig } from "./config/schema";
import { SparkPlatform } from "./platform";
import { PreviewIdentity } from "./preview-identity";
import { SparkHistoryServer } from "./providers/history-server";
import { SparkUiIngress } from "./providers/ui-ingress";
import { SparkApplication } from "./spark-application";

function mapValues<From, To>(
  map: Record<string, From>,
  convert: (value: From, name: string) => To,
): Record<string, To> {
  return Object.fromEntries(Object.entries(map).map(([name, value]) => [name, convert(value, name)]));
}

/** Declares all that a stack config asks for, and gives the stack's outputs. */
export function declareStack(config: StackConfig, secretKeys: readonly string[]): Record<string, unknown> {
  const platform = new SparkPlatform("spark", { ...platformConfigOf(config), cluster: config.cluster });
  const asTyped = <Value extends object>(key: keyof StackConfig, value: Value): Value =>
    secretKeys.includes(key) ? (pulumi.secret(value) as unknown as Value) : value;

  const routes = mapValues(
    config.ui.routes,
    ({ namespace, ...spec }, name) => new SparkUiIngress(name, { platform, namespace, spec }),
  );
  const servers = mapValues(
    config.historyServers,
    (server, name) =>
      new SparkHistoryServer(name, { ...server, platform, spec: asTyped("historyServers", server.spec) }),
  );
  const dependsOn = [...Object.values(routes), ...Object.values(servers)];
  for (const [name, job] of Object.entries(config.applications)) {
    new SparkApplication(name, { ...job, platform, spec: asTyped("applications", job.spec) }, { dependsOn });
  }
  const identity =
    config.previewIdentity &&
    new PreviewIdentity("preview", { ...config.previewIdentity, platform, secretsByNamespace: secretsToRead(config) });

  return {
    operatorNamespace: config.namespace,
    jobNamespaces: config.jobNamespaces.names,
    operatorServiceAccount: config.serviceAccounts.operator.name,
    sparkServiceAccount: platform.sparkServiceAccount,
    // Pulumi warns of an output that is undefined.
    ...(identity && { previewServiceAccount: identity.serviceAccount }),
    ...(config.ui.urlFormat && { uiUrlFormat: config.ui.urlFormat }),
    routes: mapValues(routes, ({ url, sparkConf }) => ({ url, sparkConf })),
    historyServers: mapValues(servers, ({ url }) => url),
  };
}

function secretsToRead(config: StackConfig): Record<string, string[]> {
  const entries = [config.ui.routes, config.historyServers, config.applications].flatMap((map) =>
    Object.values<{ namespace?: string }>(map),
  );
  const secrets = Object.fromEntries(entries.map((entry): [string, string[]] => [namespaceOf(config, entry), []]));
  for (const server of historyServersOf(config)) {
    secrets[server.metadata.namespace]!.push(
      ownSecretName(server),
      keysSecretName(server) ?? ownSecretName(server),
      ...config.previewIdentity!.secrets,
    );
  }
  return secrets;
}
