// A Connect server is a SparkApplication that always restarts, behind a Service, so it has every application feature.
import type { V1Container, V1PodTemplateSpec, V1Service } from "@kubernetes/client-node";
import { InvalidInput, orInvalid, refuse } from "../../api/invalid-input";
import { controlledBy, type ObjectMeta } from "../../api/kinds";
import { DRIVER_CONTAINER, labelsOf, SPARK_LABELS } from "../../api/labels";
import { checkServiceName } from "../../api/names";
import { moveProblems, type Problem } from "../../api/problem";
import type { Application } from "../../api/spark-application/kind";
import type { Role } from "../../api/spark-application/role";
import type { ApplicationSpec } from "../../api/spark-application/spec";
import { parseConnectSpec, SPARK_CONNECT, type ConnectSpec, type StoredConnect } from "../../api/spark-connect/kind";
import { withoutNulls } from "../../api/tree";
import { checkApplication, type CheckSettings } from "../application/check";
import { addMissing, byName } from "../submission/pods/merge";
import { findSparkContainer } from "../submission/pods/spark-container";

const SUFFIX = "-server";
const MAX_NAME_LENGTH = 63 - SUFFIX.length;
const CONNECT_PORT = 15_002;

export interface BuiltConnect {
  readonly ownedApplication: { metadata: ObjectMeta & { name: string; namespace: string }; spec: ApplicationSpec };
  readonly service: V1Service;
  readonly url: string;
}

export const serverPodName = (name: string): string => name + SUFFIX;

/** Adds a default readiness probe, because the server accepts connections only some time after its container starts. */
function withReadiness(template: V1PodTemplateSpec = {}, port: number): V1PodTemplateSpec {
  const containers = template.spec?.containers ?? [];
  const spark = findSparkContainer(containers, "driver");
  const probed = { name: DRIVER_CONTAINER, readinessProbe: { tcpSocket: { port }, periodSeconds: 2 }, ...spark };
  return {
    ...template,
    spec: { ...template.spec, containers: [probed, ...containers.filter((each) => each !== spark)] },
  };
}

function sparkContainerOf(template: V1PodTemplateSpec | undefined, role: Role): Partial<V1Container> {
  return findSparkContainer(template?.spec?.containers ?? [], role) ?? {};
}

function buildApplicationSpec(
  name: string,
  { server, executor, ...shared }: ConnectSpec,
  port: number,
): ApplicationSpec {
  const [own, executors] = [
    sparkContainerOf(server.template, "driver"),
    sparkContainerOf(executor.template, "executor"),
  ];
  const { service, ...driver } = server;
  return {
    ...shared,
    mainApplicationFile: "spark-internal",
    mainClass: "org.apache.spark.sql.connect.service.SparkConnectServer",
    imagePullPolicy: own.imagePullPolicy as ApplicationSpec["imagePullPolicy"],
    restartPolicy: { type: "Always", onFailureRetryInterval: 2 },
    driver: {
      ...driver,
      image: own.image,
      podName: serverPodName(name),
      template: withReadiness(server.template, port),
    },
    executor: {
      ...executor,
      image: executors.image ?? (shared.image ? undefined : own.image),
      instances: executor.instances || undefined,
    },
  };
}

/** Builds the server's SparkApplication and Service. `spec` must already be parsed into canonical form. */
function buildConnect(connect: Omit<StoredConnect, "status">): BuiltConnect {
  const {
    metadata: { name, namespace, labels },
    spec,
  } = connect;
  const keys = labelsOf(connect);
  const portOf = (key: string, fallback: number): number => Number(spec.sparkConf?.[key]) || fallback;
  const port = portOf("spark.connect.grpc.binding.port", CONNECT_PORT);
  const ports = Object.entries({
    "driver-rpc": portOf("spark.driver.port", 7078),
    blockmanager: portOf("spark.driver.blockManager.port", 7079),
    "web-ui": portOf("spark.ui.port", 4040),
    "spark-connect-server": port,
  }).map(([portName, number]) => ({ name: portName, port: number, targetPort: number }));
  const own = { namespace, ownerReferences: [controlledBy(SPARK_CONNECT, connect)] };
  const { metadata: given = {}, spec: givenSpec } = withoutNulls(spec.server.service);
  const service = {
    metadata: {
      ...own,
      name: given.name ?? serverPodName(name),
      annotations: given.annotations,
      labels: { ...given.labels, [keys.connectName]: name },
    },
    spec: {
      ...givenSpec,
      selector: { [keys.connectName]: name, [SPARK_LABELS.role]: "driver" },
      ports: addMissing(
        givenSpec?.ports,
        ports.filter((each) => !givenSpec?.ports?.some(({ port }) => port === each.port)),
        byName,
      ),
    },
  };
  const served = service.spec.ports.find((each) => (each.targetPort ?? each.port) === port)?.port ?? port;
  return {
    ownedApplication: {
      metadata: { ...own, name, labels: { ...labels, [keys.connectName]: name } },
      spec: buildApplicationSpec(name, spec, port),
    },
    service,
    url: `sc://${service.metadata.name}.${namespace}.svc:${served}`,
  };
}

/** Rewrites the paths of problems, because a SparkConnect has `spec.server` in place of `spec.driver`. */
const moveToServerPath = (problems: readonly Problem[]): Problem[] =>
  moveProblems(problems, "spec.driver", "spec.server");

/** Validates and builds a Connect server, without any API calls. Throws InvalidInput. */
export function checkConnect(
  metadata: StoredConnect["metadata"],
  rawSpec: unknown,
  settings: CheckSettings,
): BuiltConnect & { application: Application; warnings: Problem[] } {
  checkServiceName(metadata.name, "metadata.name");
  if (metadata.name.length > MAX_NAME_LENGTH)
    refuse("metadata.name", metadata.name, `is too long: use at most ${MAX_NAME_LENGTH} characters`);
  const spec = parseConnectSpec(rawSpec);
  if (spec.executor.instances === 0 && !spec.dynamicAllocation?.enabled) {
    refuse("spec.executor.instances", 0, "leaves nothing to run queries: raise it, or enable spec.dynamicAllocation");
  }
  const built = buildConnect({ groupPrefix: settings.groupPrefix, metadata, spec });
  const checked = orInvalid(() =>
    checkApplication(built.ownedApplication.metadata, built.ownedApplication.spec, settings),
  );
  if (checked instanceof InvalidInput) throw new InvalidInput(moveToServerPath(checked.problems));
  return { ...built, application: checked.application, warnings: moveToServerPath(checked.warnings) };
}
