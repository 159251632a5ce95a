import * as pulumi from "@pulumi/pulumi";
import { Cluster } from "../../../../components/cluster";
import { SparkHistoryServer } from "../../../../components/providers/history-server";
import { SparkUiIngress } from "../../../../components/providers/ui-ingress";
import { settingsFor } from "../../../support/config";

const { route, server, timeoutSeconds, isNamespaceUnknown } = JSON.parse(process.env.DECLARED!);
const cluster = new Cluster("sandbox", { context: "sandbox" });
const namespace = isNamespaceUnknown ? cluster.provider.id.apply(() => "default") : "default";
const shared = {
  ...settingsFor({ ui: { ingressClassName: "nginx" } }),
  cluster,
  namespace,
  name: "declared",
  timeoutSeconds,
};

const ingress = route && new SparkUiIngress("route", { ...shared, spec: route });
if (server) new SparkHistoryServer("server", { ...shared, spec: pulumi.secret(server) as any });

export const url = ingress?.url;
export const sparkConf = ingress?.sparkConf;
