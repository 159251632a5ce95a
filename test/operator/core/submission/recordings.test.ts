// Compares our objects with recordings of Kubeflow's operator, if the recordings are next to the checkout.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parse, parseAllDocuments } from "yaml";
import { comparableChild, comparablePod, comparableProperties } from "../../../oracle/comparable";
import { submit } from "./support";

const SAMPLES = join(__dirname, "../../../../../shared/samples/kubeflow");
const RECORDED = join(SAMPLES, "recorded");
/** Kubeflow's bundled spark-submit made every recording, whatever version the application names. */
const RECORDED_VERSION = "4.1.2";

const filesIn = (folder, suffix) => readdirSync(join(SAMPLES, folder)).filter((file) => file.endsWith(suffix));

/** Adds what the API server derives from other fields. */
function admitted({ metadata, spec }) {
  const containers = spec.containers.map(({ ports, resources, ...container }) => ({
    ...container,
    ports: ports?.map((port) => (spec.hostNetwork ? { ...port, hostPort: port.containerPort } : port)),
    resources: resources?.limits && {
      limits: canonical(resources.limits),
      requests: canonical({ ...resources.limits, ...resources.requests }),
    },
  }));
  return { metadata, spec: { ...spec, serviceAccount: spec.serviceAccountName, containers } };
}

function canonical({ memory, ...others }) {
  const gibibytes = parseInt(memory) / 1024;
  return { ...others, memory: Number.isInteger(gibibytes) ? `${gibibytes}Gi` : memory };
}

function compareWith(file) {
  const objects = JSON.parse(readFileSync(join(RECORDED, file), "utf8"));
  const ofKind = (wanted) => objects.filter(({ kind }) => kind === wanted);
  const [{ metadata, spec, status }] = ofKind("SparkApplication");
  const theirProperties = comparableProperties(ofKind("ConfigMap"));
  // The controller adds these for the UI's route.
  const proxy = Object.entries(theirProperties).filter(([key]) => key.startsWith("spark.ui.proxy"));
  const ours = submit(
    { ...spec, sparkVersion: RECORDED_VERSION, sparkConf: { ...Object.fromEntries(proxy), ...spec.sparkConf } },
    { metadata, submissionId: status.submissionID, masterUrl: theirProperties["spark.master"].replace("k8s://", "") },
  );

  expect(comparableProperties(ours.configMaps)).toEqual(theirProperties);
  expect(comparablePod(admitted(ours.pod))).toEqual(comparablePod(ofKind("Pod")[0]));
  const theirService = ofKind("Service").find((service) => service.metadata.name.endsWith("-driver-svc"));
  expect(comparableChild(ours.service)).toEqual(comparableChild(theirService));
  expect(ours.uiPort).toBe(theirService.spec.ports[2].port);

  const files = (configMaps) => Object.assign({}, ...configMaps.map(({ data }) => data));
  const theirFiles = files(ofKind("ConfigMap"));
  expect(files(ours.configMaps)["metrics.properties"]?.trim()).toBe(theirFiles["metrics.properties"]?.trim());
  // Kubeflow's webhook adds the role's fields later, whereas our template already has them.
  const template = parse(theirFiles["podspec-configmap-key"], (key, value) =>
    value === null || JSON.stringify(value) === "{}" ? undefined : value,
  );
  // Its executors have no guard against writes to an unshared warehouse.
  const unguarded = JSON.parse(JSON.stringify(ours.template), (_, value) =>
    Array.isArray(value) ? value.filter((item) => item.name !== "spark-no-warehouse") : value,
  );
  expect(unguarded).toMatchObject(template);
}

if (existsSync(RECORDED)) {
  test.each(filesIn("recorded", ".recorded.json"))("equals %s", compareWith);

  test.each(filesIn("examples", ".yaml"))("accepts the example %s", (file) => {
    const objects = parseAllDocuments(readFileSync(join(SAMPLES, "examples", file), "utf8")).map((it) => it.toJS());
    for (const { kind, metadata, spec } of objects.filter((it) => it?.kind.endsWith("SparkApplication"))) {
      expect(submit(kind === "SparkApplication" ? spec : spec.template, { metadata }).warnings).toEqual([]);
    }
  });
} else {
  test.skip(`Kubeflow's recordings are not in ${RECORDED}`, () => {});
}
