import * as pulumi from "@pulumi/pulumi";
import { SPARK_APPLICATION } from "../operator/api/spark-application/kind";
import type { OperatorSettings } from "../operator/settings";
import { Cluster } from "./cluster";
import { operatorSettings } from "./config/operator-settings";
import { namespaceOf } from "./config/parse-stack-config";
import type { StackConfig } from "./config/schema";
import { SparkCrds } from "./crds";
import { SparkOperator } from "./operator";
import { OperatorRbac } from "./operator-rbac";
import { EnsuredNamespace } from "./providers/namespace";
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

    const { keepOnDestroy } = config.crds;
    const namespaces = this.ensureNamespaces();
    const crds = new SparkCrds(prefix, { kinds: [SPARK_APPLICATION], keepOnDestroy }, this.after());
    const accounts = new SparkAccounts(
      prefix,
      { namespaces: config.jobNamespaces.names, account: config.serviceAccounts.spark, keepOnDestroy },
      this.after(...namespaces),
    );
    const operator = this.installOperator(namespaces, crds);
    this.submitApplications([accounts, operator]);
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
    const { serviceAccounts, common, operator: options, webhook } = this.args.config;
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
      },
      this.after(crds, rbac, ...(certificate ? [certificate] : [])),
    );
    if (!certificate) return operator;
    const { caBundle, notAfter: certificateExpiry } = certificate;
    const registration = { cluster, settings, failurePolicy: webhook.failurePolicy, caBundle, certificateExpiry };
    return new WebhookRegistration(prefix, registration, this.after(operator));
  }

  private submitApplications(prerequisites: pulumi.Resource[]): void {
    const { config, secretKeys = [] } = this.args;
    for (const [name, application] of Object.entries(config.applications)) {
      const { labels, annotations, spec, wait, timeoutSeconds } = application;
      const args = {
        cluster: this.cluster,
        name,
        namespace: namespaceOf(config, application),
        labels,
        annotations,
        spec: secretKeys.includes("applications") ? pulumi.secret(spec) : spec,
        waitSeconds: wait ? timeoutSeconds : undefined,
      };
      new SparkApplication(`${this.prefix}-${name}`, args, this.after(...prerequisites));
    }
  }
}
