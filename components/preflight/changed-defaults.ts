// Most defaults are applied by the operator, so Pulumi's diff does not show when one changes.
import * as pulumi from "@pulumi/pulumi";
import type { OperatorSettings } from "../../operator/api/install/settings";
import { CLUSTER_ROLE } from "../../operator/api/kinds";
import { AUTHENTICATE_PROPERTY, FAILURE_WINDOW } from "../../operator/core/application";
import { DO_NOT_DISRUPT, WAREHOUSE_PROPERTY } from "../../operator/core/submission";
import { ignoreForbidden } from "../../operator/kube/api-error";
import type { KubeClient } from "../../operator/kube/client";
import { WARNING_PREFIX } from "../config/parse-stack-config";
import type { PlatformConfig } from "../config/platform-schema";
import { aggregatedRoleNames } from "../manifests/user-roles";
import { failurePolicyOf } from "../manifests/webhooks";
import { readInstalledSettings } from "./installed-settings";

type Change = readonly [applies: unknown, effect: string, restoredBy?: string];

function jobChanges({ applicationDefaults, ui, connectClientNamespaces, sparkAccount }: OperatorSettings): Change[] {
  const { sparkConf = {}, driver, image } = applicationDefaults?.all ?? {};
  const property = (key: string, value: string): string => `applicationDefaults.all.sparkConf to {${key}: ${value}}`;
  return [
    [
      !(WAREHOUSE_PROPERTY in sparkConf),
      "a job that writes a table with no warehouse fails, where it lost the rows",
      property(WAREHOUSE_PROPERTY, "spark-warehouse"),
    ],
    [
      !(AUTHENTICATE_PROPERTY in sparkConf),
      "a driver and its executors authenticate each other",
      property(AUTHENTICATE_PROPERTY, "false"),
    ],
    [
      !driver?.serviceAccount,
      `a job that names no service account runs as ${sparkAccount.name}, unless default may create pods`,
      "applicationDefaults.all.driver.serviceAccount to default",
    ],
    [!image, "a job that names no image gets Apache's"],
    [
      !("spark.eventLog.overwrite" in sparkConf),
      "a job's second SparkContext replaces its rolling event log, where it failed",
      property("spark.eventLog.overwrite", "false"),
    ],
    [true, "a driver that logs to a ReadWriteOnce claim prefers the history server's node", "its driver.affinity"],
    [
      !driver?.annotations?.[DO_NOT_DISRUPT],
      "a driver that does not always restart keeps Karpenter from consolidating its node",
      `applicationDefaults.all.driver.annotations to {${DO_NOT_DISRUPT}: "false"}`,
    ],
    [
      !(FAILURE_WINDOW in sparkConf),
      "a job that always restarts forgets failed executors after 30 minutes",
      property(FAILURE_WINDOW, '"-1"'),
    ],
    [ui.killEnabled === undefined, "a UI that is published with no login has no kill links", "ui.killEnabled to true"],
    [
      connectClientNamespaces !== "all",
      "a Connect server admits clients only from its namespace and from connectClientNamespaces",
      "connectClientNamespaces to all",
    ],
  ];
}

function hasNewFailurePolicy(config: PlatformConfig): boolean {
  return config.webhook.enabled && !config.webhook.failurePolicy && failurePolicyOf(config) === "Ignore";
}

async function installChanges(
  client: KubeClient,
  config: PlatformConfig,
  [installed, wanted]: [OperatorSettings, OperatorSettings],
): Promise<Change[]> {
  const { userRoles } = config;
  const [name] = aggregatedRoleNames(wanted);
  const isAggregated = userRoles?.aggregate && !(await client.get(CLUSTER_ROLE, { name }).catch(ignoreForbidden));
  return [
    [isAggregated, "whoever has the role edit in a job namespace may run jobs there", "userRoles.aggregate to false"],
    [wanted.runRecords && !installed.runRecords, "each ended attempt leaves a run record", "runRecords to false"],
    [wanted.usageTotals && !installed.usageTotals, "each namespace keeps daily usage totals", "usageTotals to false"],
    [
      wanted.confinedAccount && !installed.confinedAccount,
      "the operator may write, and read Secrets, only in job namespaces",
      "operator.confine to false",
    ],
    [
      hasNewFailurePolicy(config),
      "an apply that no replica of the webhook answers is admitted, and checked at submission",
      "webhook.failurePolicy to Fail",
    ],
    [
      true,
      "a history server deletes and compacts event logs only by the limits that its spec sets",
      "both of fsCleaner's limits (50 and 7d), and fsEventLogRollingMaxFiles to 20",
    ],
  ];
}

/** Warns of each default that this `up` changes for the stack, if it upgrades from a version before 0.3.0. */
export async function warnAboutChangedDefaults(
  client: KubeClient,
  config: PlatformConfig,
  wanted: OperatorSettings,
): Promise<void> {
  const installed = (await readInstalledSettings(client, wanted).catch(ignoreForbidden))?.settings;
  // Every version from 0.3.0 writes this setting.
  if (!installed || "connectClientNamespaces" in (installed as object)) return;
  const groups = [
    ["From its next start, ", jobChanges(wanted)],
    ["From this up, ", await installChanges(client, config, [installed, wanted])],
  ] as const;
  for (const [when, changes] of groups) {
    for (const [, effect, restoredBy] of changes.filter(([applies]) => applies)) {
      const remedy = restoredBy ? ` For the old behaviour, set ${restoredBy}.` : "";
      await pulumi.log.warn(`${WARNING_PREFIX}Version 0.3.0 changes a default. ${when}${effect}.${remedy}`);
    }
  }
}
