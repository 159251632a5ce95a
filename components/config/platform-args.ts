import type * as pulumi from "@pulumi/pulumi";
import { parseInput } from "../../operator/api/invalid-input";
import type { CertificateOptions } from "./certificate-schema";
import { checkPlatform } from "./check-platform";
import { platformSchema, type PlatformConfig } from "./platform-schema";

type Optional<Key extends keyof PlatformConfig> = Partial<NonNullable<PlatformConfig[Key]>>;

interface AccountOptions {
  readonly name?: string;
  /** False for an account that exists already. It still gets its role. */
  readonly create?: boolean;
  readonly annotations?: Record<string, pulumi.Input<string>>;
}

/**
 * The keys of the stack config, with the same meanings and defaults: see docs/reference/stack-config.md. Most decide
 * which resources exist, which Pulumi must know at preview, so they are plain values.
 */
export interface PlatformOptions {
  /** Where the operator runs. Default spark-operator. */
  readonly namespace?: string;
  /** Where jobs run. Default ["default"]. */
  readonly jobNamespaces?: string[] | "all" | Optional<"jobNamespaces">;
  /** The operator's account, and the one that drivers run as in each job namespace. */
  readonly serviceAccounts?: { readonly operator?: AccountOptions; readonly spark?: AccountOptions };
  /** A registry mirror, pull secrets, labels and annotations for the platform's own pods. */
  readonly common?: Optional<"common">;
  /** Who installs the CRDs, their groups, and whether destroy keeps them. */
  readonly crds?: Optional<"crds">;
  /** The operator's image, replicas, resources and placement. */
  readonly operator?: Omit<Optional<"operator">, "image"> & { readonly image?: pulumi.Input<string> };
  /** Admission of applications and pods. */
  readonly webhook?: Omit<Optional<"webhook">, "certificate"> & { readonly certificate?: Partial<CertificateOptions> };
  /** The operator's Prometheus metrics. */
  readonly metrics?: Optional<"metrics">;
  /** Each job's URL, and what every route gets. */
  readonly ui?: Optional<"ui">;
  /** What a job may name as its batchScheduler. */
  readonly batchSchedulers?: string[];
  /** The image, properties and placement that jobs get unless they say otherwise. */
  readonly applicationDefaults?: PlatformConfig["applicationDefaults"];
  /** Closes Spark's pods to all but each other and the listed namespaces. */
  readonly networkPolicies?: PlatformConfig["networkPolicies"];
}

/** Checks all but the options that may be Outputs, which it leaves out. Throws InvalidInput. */
export function parsePlatformOptions(options: PlatformOptions): PlatformConfig {
  const { operator, serviceAccounts = {} } = options;
  const accounts = Object.entries<AccountOptions>(serviceAccounts).map(
    ([role, account]) => [role, { ...account, annotations: {} }] as const,
  );
  const plain = {
    ...options,
    operator: { ...operator, image: undefined },
    serviceAccounts: Object.fromEntries(accounts),
  };
  const config = parseInput(platformSchema, plain);
  checkPlatform(config);
  return config;
}
