import * as pulumi from "@pulumi/pulumi";
import { S3_BUCKET, S3_CONNECTION } from "../operator/api/history-server/s3";
import type { OperatorSettings } from "../operator/settings";
import { ADMITTED_KINDS } from "../operator/webhook/paths";
import { Cluster, type ClusterArgs } from "./cluster";
import { operatorSettings } from "./config/operator-settings";
import { parsePlatformOptions, type PlatformOptions } from "./config/platform-args";
import type { PlatformConfig } from "./config/platform-schema";
import { SparkCrds } from "./crds";
import type { Platform } from "./entry";
import type { AccountArgs } from "./manifests/metadata";
import { SparkNetworkPolicies } from "./network-policies";
import { SparkOperator } from "./operator";
import { OperatorRbac } from "./operator-rbac";
import { EnsuredNamespace } from "./providers/namespace";
import { orRunError } from "./run-error";
import { SparkAccounts } from "./spark-accounts";
import { WebhookCertificate } from "./webhook-certificate";
import { WebhookRegistration } from "./webhook-registration";

export interface SparkPlatformArgs extends PlatformOptions {
  /** The cluster to install on. */
  readonly cluster: ClusterArgs;
}

/** The whole install: namespaces, CRDs, RBAC, the operator and its webhook, in the order in which they must come up. */
export class SparkPlatform extends pulumi.ComponentResource implements Platform {
  readonly cluster: Cluster;
  readonly settings: OperatorSettings;
  readonly prerequisites: readonly pulumi.Resource[];
  /** The service account for drivers, in each job namespace. */
  readonly sparkServiceAccount: string;
  private readonly config: PlatformConfig;

  constructor(
    private readonly prefix: string,
    private readonly args: SparkPlatformArgs,
    opts?: pulumi.ComponentResourceOptions,
  ) {
    super("spark-operator:index:SparkPlatform", prefix, {}, opts);
    const { cluster, ...options } = args;
    this.config = orRunError(prefix, () => parsePlatformOptions(options));
    this.cluster = new Cluster(prefix, cluster, { parent: this });
    this.settings = operatorSettings(this.config);
    this.sparkServiceAccount = this.settings.sparkAccount.name;

    const {
      crds: { keepOnDestroy, s3 },
      jobNamespaces,
      networkPolicies,
    } = this.config;
    const kinds = [...ADMITTED_KINDS, ...(s3 ? [S3_BUCKET, S3_CONNECTION] : [])];
    const namespaces = this.ensureNamespaces();
    const crds = new SparkCrds(prefix, { kinds, keepOnDestroy }, this.after());
    const account = this.account("spark");
    const accounts = new SparkAccounts(
      prefix,
      { namespaces: jobNamespaces.names, account, keepOnDestroy },
      this.after(...namespaces),
    );
    const policies =
      networkPolicies &&
      new SparkNetworkPolicies(prefix, { ...networkPolicies, settings: this.settings }, this.after(...namespaces));
    this.prerequisites = [accounts, this.installOperator(namespaces, crds), ...(policies ? [policies] : [])];
    this.registerOutputs({ sparkServiceAccount: this.sparkServiceAccount });
  }

  private after(...dependsOn: pulumi.Resource[]): pulumi.ComponentResourceOptions {
    return { parent: this, providers: [this.cluster.provider], dependsOn };
  }

  private account(role: "operator" | "spark"): AccountArgs {
    return { ...this.config.serviceAccounts[role], annotations: this.args.serviceAccounts?.[role]?.annotations ?? {} };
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
    const { common, operator: options, webhook, metrics } = this.config;
    const account = this.account("operator");
    const rbac = new OperatorRbac(prefix, { settings, account }, this.after(...namespaces));
    const certificate =
      settings.webhook && new WebhookCertificate(`${prefix}-webhook`, settings, this.after(...namespaces));
    const operator = new SparkOperator(
      prefix,
      {
        settings,
        options,
        common,
        image: this.args.operator?.image,
        // The operator makes accounts only in namespaces that a selector chooses.
        sparkAnnotations: settings.jobNamespaces.selector && pulumi.output(this.account("spark").annotations),
        serviceAccount: account.name,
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
}

/** A platform that another stack has installed. Give it that stack's `jobNamespaces`, `ui` and `common`. */
export function existingPlatform(cluster: Cluster, options: PlatformOptions = {}): Platform {
  const config = orRunError("existingPlatform", () => parsePlatformOptions(options));
  return { cluster, settings: operatorSettings(config), prerequisites: [] };
}
