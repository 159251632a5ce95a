import * as k8s from "@pulumi/kubernetes";
import { Cluster, existingPlatform, SetupJob } from "../../../../components";
import { declareSetupJobs } from "../../../../components/stack";
import { parseConfig } from "../../../support/config";

const { namespace, word, ...entries } = JSON.parse(process.env.DECLARED!);
const cluster = new Cluster("sandbox", { context: "sandbox" });
const platform = existingPlatform(cluster, {
  jobNamespaces: [namespace],
  operator: { nodeImage: "localhost/node:24" },
  common: { labels: { team: "data" } },
});
declareSetupJobs(parseConfig({ jobNamespaces: [namespace], ...entries }), platform);

// A Secret that changes in the same `up` as the Job that reads it.
const secret = new k8s.core.v1.Secret(
  "word",
  { metadata: { namespace, name: "word" }, stringData: { WORD: word } },
  { provider: cluster.provider },
);
new SetupJob("reader", {
  platform,
  spec: {
    script: 'echo "${#WORD} letters"',
    envFrom: [{ secretRef: { name: secret.metadata.name } }],
    revision: secret.metadata.resourceVersion,
  },
});
