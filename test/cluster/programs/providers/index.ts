import * as pulumi from "@pulumi/pulumi";
import { Cluster, existingPlatform, SparkHistoryServer, SparkUiIngress } from "../../../../components";

const { route, server, timeoutSeconds, isNamespaceUnknown, isPublic } = JSON.parse(process.env.DECLARED!);
const cluster = new Cluster("sandbox", { context: "sandbox" });
const namespace = isNamespaceUnknown ? cluster.provider.id.apply(() => "default") : "default";
const platform = existingPlatform(cluster, { ui: { ingressClassName: "nginx" } });
const shared = { platform, namespace, name: "declared", timeoutSeconds };

const ingress = route && new SparkUiIngress("route", { ...shared, spec: route });
if (server) new SparkHistoryServer("server", { ...shared, spec: isPublic ? server : pulumi.secret(server) });

export const url = ingress?.url;
export const sparkConf = ingress?.sparkConf;
