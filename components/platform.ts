import * as pulumi from "@pulumi/pulumi";
import { S3_BUCKET, S3_CONNECTION } from "../operator/api/history-server/s3";
import type { OperatorSettings } from "../operator/settings";
import { ADMITTED_KINDS } from "../operator/webhook/paths";
import { Cluster } from "./cluster";
import { operatorSettings } from "./config/operator-settings";
import { namespaceOf } from "./config/entries";
import type { StackConfig } from "./config/schema";
import { SparkCrds } from "./crds";
import { SparkOperator } from "./operator";
import { OperatorRbac } from "./operator-rbac";
import { SparkHistoryServer } from "./providers/history-server";
import { EnsuredNamespace } from "./providers/namespace";
import { SparkUiIngress } from "./providers/ui-ingress";
import { SparkAccounts } from "./spark-accounts";
import { SparkApplication } from "./spark-application";
import { WebhookCertificate } from "./webhook-certificate";
import { WebhookRegistration } from "./webhook-registration";

export interface SparkPlatformArgs {
  readonly config: StackConfig;
  /** Top-level keys of the config that hold a secret somewhere. */
  readonly secretKeys?: readonly string[];
}

/** Everything that a stack config asks for, in the order in which it must come up. */
export class SparkPlatform extends pulumi.ComponentResource {
  readonly routes: Record<string, SparkUiIngress>;
  readonly historyServers: Record<string, SparkHistoryServer>;
  private readonly cluster: Cluster;
  private readonly settings: OperatorSettings;

  constructor(
    private readonly prefix: string,
    private readonly args: SparkPlatformArgs,
    opts?: pulumi.ComponentResourceOptions,
  ) {
    super("spark-operator:index:SparkPlatform", prefix, {}, opts);
    const { config } = args;
    this.cluster = new Cluster(prefix, config.cluster, { parent: this });
    this.settings = operatorSettings(config);

    const { keepOnDestroy, s3 } = config.crds;
    const kinds = [...ADMITTED_KINDS, ...(s3 ? [S3_BUCKET, S3_CONNECTION] : [])];
    const namespaces = this.ensureNamespaces();
    const crds = new SparkCrds(prefix, { kinds, keepOnDestroy }, this.after());
    const accounts = new SparkAccounts(
      prefix,
      { namespaces: config.jobNamespaces.names, account: config.serviceAccounts.spark, keepOnDestroy },
      this.after(...namespaces),
    );
    const operator = this.installOperator(namespaces, crds);
    this.routes = this.declareRoutes(namespaces);
    this.historyServers = this.declareHistoryServers([accounts, operator]);
    // A job learns its URL and its log directory as it is submitted.
    this.submitApplications([accounts, operator, ...Object.values(this.routes), ...Object.values(this.historyServers)]);
    this.registerOutputs();
  }

  private after(...dependsOn: pulumi.Resource[]): pulumi.ComponentResourceOptions {
    return { parent: this, providers: [this.cluster.provider], dependsOn };
  }

  private ensureNamespaces(): pulumi.Resource[] {
    const { namespace, jobNamespaces } = this.settings;
    return [...new Set([namespace, ...jobNamespaces.names])].map((name) => {
      const args = { cluster: this.cluster.connection, name, keep: jobNamespaces.names.includes(name) };
      return new EnsuredNamespace(`${this.prefix}-${name}`, args, { parent: this });
    });
  }

  /** Gives the resource after which applications can be applied. */
  private installOperator(namespaces: pulumi.Resource[], crds: pulumi.Resource): pulumi.Resource {
    const { prefix, settings, cluster } = this;
    const { serviceAccounts, common, operator: options, webhook, metrics } = this.args.config;
    const rbac = new OperatorRbac(prefix, { settings, account: serviceAccounts.operator }, this.after(...namespaces));
    const certificate =
      settings.webhook && new WebhookCertificate(`${prefix}-webhook`, settings, this.after(...namespaces));
    const operator = new SparkOperator(
      prefix,
      {
        settings,
        options,
        common,
        serviceAccount: serviceAccounts.operator.name,
        certificateSecret: certificate?.secretName,
        podMonitor: metrics.podMonitor,
      },
      this.after(crds, rbac, ...(certificate ? [certificate] : [])),
    );
    if (!certificate) return operator;
    const { caBundle, notAfter: certificateExpiry } = certificate;
    const registration = { cluster, settings, failurePolicy: webhook.failurePolicy, caBundle, certificateExpiry };
    return new WebhookRegistration(prefix, registration, this.after(operator));
  }

  private declareRoutes(dependsOn: pulumi.Resource[]): Record<string, SparkUiIngress> {
    const { config } = this.args;
    const routes = Object.entries(config.ui.routes).map(([name, { namespace, ...spec }]) => {
      const args = {
        cluster: this.cluster,
        name,
        namespace: namespaceOf(config, { namespace }),
        spec,
        ui: this.settings.ui,
      };
      return [name, new SparkUiIngress(`${this.prefix}-${name}`, args, { parent: this, dependsOn })] as const;
    });
    return Object.fromEntries(routes);
  }

  private declareHistoryServers(dependsOn: pulumi.Resource[]): Record<string, SparkHistoryServer> {
    const { config } = this.args;
    const { ui, common } = this.settings;
    const servers = Object.entries(config.historyServers).map(([name, server]) => {
      const spec = this.secretIfTyped("historyServers", server.spec);
      const args = { ...server, cluster: this.cluster, name, namespace: namespaceOf(config, server), spec, ui, common };
      return [name, new SparkHistoryServer(`${this.prefix}-${name}`, args, { parent: this, dependsOn })] as const;
    });
    return Object.fromEntries(servers);
  }

  private secretIfTyped<Value>(key: keyof StackConfig, value: Value): pulumi.Input<Value> {
    return this.args.secretKeys?.includes(key) ? (pulumi.secret(value) as pulumi.Output<Value>) : value;
  }

  private submitApplications(prerequisites: pulumi.Resource[]): void {
    const { config } = this.args;
    for (const [name, application] of Object.entries(config.applications)) {
      const { labels, annotations, spec, wait, timeoutSeconds } = application;
      const args = {
        cluster: this.cluster,
        name,
        namespace: namespaceOf(config, application),
        labels,
        annotations,
        spec: this.secretIfTyped("applications", spec),
        waitSeconds: wait ? timeoutSeconds : undefined,
      };
      new SparkApplication(`${this.prefix}-${name}`, args, this.after(...prerequisites));
    }
  }
}
