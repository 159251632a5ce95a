// The operator's election and controllers as a process that can be stopped, killed and frozen.
import { pino } from "pino";
import { HttpsTransport } from "../../operator/kube/transport";
import { runWithLeaderElection } from "../../operator/run-operator";
import { operatorMetrics } from "../../operator/controllers/operator-metrics";

const { settings, server, ca, identity, name } = JSON.parse(process.argv[2]);
const transport = new HttpsTransport({
  getCurrentCluster: () => ({ name: "proxy", server, skipTLSVerify: false }),
  applyToHTTPSOptions: async (options) => void Object.assign(options, { ca, headers: { authorization: name } }),
});
const log = pino({ level: process.env.OPERATOR_LOG_LEVEL ?? "silent" });
// It goes when the harness does.
process.stdin.resume().on("end", () => process.exit(0));
const shutdown = new AbortController();
process.on("SIGTERM", () => shutdown.abort());
void runWithLeaderElection(
  { settings, transport, masterUrl: server, identity, log, shutdown: shutdown.signal },
  operatorMetrics(undefined),
).then(() => process.exit(0));
