import * as pulumi from "@pulumi/pulumi";
import { SparkApplication, SparkHistoryServer, SparkPlatform, SparkUiIngress } from "pulumi-spark-operator";

// In place of these, use the outputs of the cluster and the registry that your program makes.
const context = pulumi.output("sandbox");
const repository = pulumi.output("localhost/spark");

const platform = new SparkPlatform("spark", {
  cluster: { context },
  jobNamespaces: ["analytics"],
  operator: { nodeImage: "localhost/node:24" },
  ui: { ingressClassName: "nginx" },
});

const history = new SparkHistoryServer("analytics", {
  platform,
  spec: {
    image: { repository, tag: "4.1.2" },
    clusterConfig: { ingress: { host: "localhost:14040", path: "/analytics-history" } },
    sparkHistory: { config: { eventLog: { enabled: true, accessModes: ["ReadWriteOnce"] } } },
  },
});

const route = new SparkUiIngress("pi", { platform, spec: { url: "localhost:14040/pi", application: "pi" } });

new SparkApplication(
  "pi",
  {
    platform,
    wait: true,
    spec: {
      type: "Python",
      image: pulumi.interpolate`${repository}:4.1.2`,
      sparkVersion: "4.1.2",
      mainApplicationFile: "local:///opt/spark/examples/src/main/python/pi.py",
      driver: { memory: "512m", serviceAccount: platform.sparkServiceAccount },
      executor: { memory: "512m", instances: 1 },
    },
  },
  { dependsOn: [history, route] },
);

export const historyUrl = history.url;
export const uiUrl = route.url;
