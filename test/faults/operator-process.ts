// The operator's election and controllers as a process that can be killed and frozen.
import { pino } from "pino";
import { HttpsTransport } from "../../operator/kube/transport";
import { runWithLeaderElection } from "../../operator/run-operator";
import { operatorMetrics } from "../../operator/controllers/operator-metrics";

const { settings, server, ca, identity } = JSON.parse(process.argv[2]);
const transport = new HttpsTransport({
  getCurrentCluster: () => ({ name: "proxy", server, skipTLSVerify: false }),
  applyToHTTPSOptions: async (options) => void Object.assign(options, { ca, headers: { authorization: identity } }),
});
const log = pino({ level: process.env.OPERATOR_LOG_LEVEL ?? "silent" });
// It goes when the harness does.
process.stdin.resume().on("end", () => process.exit(0));
const shutdown = new AbortController().signal;
void runWithLeaderElection(
  { settings, transport, masterUrl: server, identity, log, shutdown },
  operatorMetrics(undefined),
);
