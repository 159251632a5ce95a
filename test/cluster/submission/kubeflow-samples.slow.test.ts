import { INGRESS, SERVICE } from "../../../operator/api/kinds";
import { SPARK_APPLICATION } from "../../../operator/api/spark-application/kind";
import { Job } from "../../support/applications";
import { createNamespace, kubectl, run, sandboxClient, succeeded, unique } from "../../support/cluster";
import { startOperator } from "../../support/local-operator";
import { describeWithSamples, sampleDocuments, samplesIn, sampleText } from "../../support/samples";

describeWithSamples("Kubeflow's manifests", () => {
  const manifests = [...samplesIn("kubeflow/examples", ".yaml"), ...samplesIn("kubeflow/recorded", ".yaml")];

  test.each(manifests)("%s applies unchanged", async (file) => {
    const { stdout } = succeeded(
      await run("kubectl", ["apply", "--dry-run=server", "--output=json", "--filename=-"], {
        input: sampleText(file),
      }),
    );
    const applied = JSON.parse(stdout);
    expect((applied.items?.at(-1) ?? applied).spec).toMatchObject(sampleDocuments(file).at(-1).spec);
  });

  describe("give the recorded Services, routes and status", () => {
    const namespace = unique("recorded");
    let operator: { stop(): Promise<void> };

    beforeAll(async () => {
      await createNamespace(namespace);
      // The recordings were made in `default`, which is part of their URLs.
      operator = startOperator({
        jobNamespaces: [namespace],
        ui: { urlFormat: "spark.example.com/default/{{$appName}}", ingressClassName: "nginx" },
      });
    });

    afterAll(async () => {
      await operator.stop();
      await kubectl("delete", "namespace", namespace);
    });

    const comparable = ({ metadata, spec }: any) => {
      const {
        "sparkoperator.k8s.io/content-hash": hash,
        "sparkoperator.k8s.io/url": url,
        ...annotations
      } = metadata.annotations ?? {};
      const { clusterIP, clusterIPs, ports, ...rest } = spec;
      return {
        name: metadata.name,
        annotations,
        ...rest,
        ports: ports?.map((port: any) => ({ ...port, nodePort: Boolean(port.nodePort) })),
      };
    };
    const exposures = (objects: any[]) =>
      objects
        .filter(({ spec }) => spec.clusterIP !== "None")
        .map(comparable)
        .sort((left, right) => left.name.localeCompare(right.name));

    test.each(samplesIn("kubeflow/recorded", ".recorded.json"))("%s", async (file) => {
      const client = await sandboxClient();
      const [{ metadata, spec, status }, ...recorded] = JSON.parse(sampleText(file));
      if (spec.sparkConfigMap) await kubectl("create", "configmap", spec.sparkConfigMap, `--namespace=${namespace}`);
      const parked = { ...spec, driver: { ...spec.driver, schedulerName: "nobody" } };
      await client.create(SPARK_APPLICATION, { metadata: { name: metadata.name, namespace }, spec: parked } as any);
      const ours = await new Job(metadata.name, namespace).reaches("SUBMITTED");
      expect(ours.driverInfo).toEqual({
        ...status.driverInfo,
        webUIAddress: expect.stringMatching(`:${status.driverInfo.webUIPort}$`),
      });

      const selection = { namespace, labelSelector: `sparkoperator.k8s.io/app-name=${metadata.name}` };
      const made = [...(await client.list(SERVICE, selection)), ...(await client.list(INGRESS, selection))];
      expect(exposures(made)).toEqual(
        exposures(recorded.filter(({ kind }: any) => kind === "Service" || kind === "Ingress")),
      );
      await kubectl("delete", "sparkapp", metadata.name, `--namespace=${namespace}`, "--cascade=foreground");
    });
  });
});
