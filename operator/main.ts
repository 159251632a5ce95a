// The entry point of the operator's bundle.
import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { hostname } from "node:os";
import { pino, stdTimeFunctions } from "pino";
import { SETTINGS_FILE, type OperatorSettings } from "./api/install/settings";
import { inClusterTransport } from "./kube/in-cluster";
import { runOperator } from "./run-operator";
import { errorFields } from "./runtime/error-fields";

const settings = JSON.parse(readFileSync(SETTINGS_FILE, "utf8")) as OperatorSettings;
const log = pino({
  level: settings.logLevel,
  base: undefined,
  timestamp: stdTimeFunctions.isoTime,
  formatters: { level: (level) => ({ level }) },
});

const transport = inClusterTransport();

const shutdown = new AbortController();
for (const signal of ["SIGTERM", "SIGINT"]) process.on(signal, () => shutdown.abort());

const identity = `${hostname()}_${randomUUID()}`;
runOperator({ settings, transport, masterUrl: transport.server, identity, log, shutdown: shutdown.signal }).then(
  () => {
    log.info("stopped");
    process.exit(0);
  },
  (error: unknown) => {
    log.fatal(errorFields(error), "stopped by an error");
    process.exit(1);
  },
);
