import { historyServerSpecSchema, type HistoryServer, type HistoryServerSpec } from "../../api/history-server/kind";
import { parseInput } from "../../api/invalid-input";
import { checkSpecSize } from "../../api/spec-size";
import { uiUrlWarnings } from "../routes/route-url";
import { bucketReferenceOf, withBucket } from "./bucket";
import { buildServer, type BuiltServer, type ServerOptions } from "./build-server";
import { groupsOf } from "./groups";
import { logStoreOf } from "./log-store";
import { isBoundToOneNode } from "./server-storage";

export function parseServerSpec(spec: unknown): HistoryServerSpec {
  checkSpecSize(spec);
  return parseInput(historyServerSpecSchema, spec, { root: "spec" });
}

/** The server with a stand-in for a bucket that it refers to, for whoever needs to know all but that. */
function withStandInBucket(server: HistoryServer): HistoryServer {
  return bucketReferenceOf(server.spec)
    ? { ...server, spec: withBucket(server.spec, { bucket: "referenced" }) }
    : server;
}

/** Builds the server on trial, without asking the cluster. Throws InvalidInput. */
export function checkServer(declared: HistoryServer, options: ServerOptions): BuiltServer & { warnings: string[] } {
  const server = withStandInBucket(declared);
  const built = buildServer(server, options);
  const groups = groupsOf(server);
  const { inline, reference } = declared.spec.clusterConfig?.s3Bucket ?? {};
  const findings: [unknown, string][] = [
    [inline && reference, "spec.clusterConfig.s3Bucket.reference has no effect beside inline"],
    [
      (inline ?? reference) && groups.every((group) => logStoreOf(server, group).volume),
      "spec.clusterConfig.s3Bucket has no effect, as every group reads a volume: set eventLog.mountMode to s3",
    ],
    [
      groups.some(
        (group) =>
          group.config.eventLog?.enabled &&
          !group.config.eventLog.accessModes &&
          !group.config.eventLog.existingClaim &&
          isBoundToOneNode(server, group),
      ),
      "the event log volume is ReadWriteOnce, so drivers on other nodes cannot start: set eventLog.accessModes to [ReadWriteMany], or to [ReadWriteOnce] on a one-node cluster",
    ],
  ];
  return {
    ...built,
    warnings: [
      ...findings.filter(([holds]) => holds).map(([, text]) => text),
      ...built.urls.flatMap(({ url }) => uiUrlWarnings(url)),
    ],
  };
}
