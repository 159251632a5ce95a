// The recorded objects of Kubeflow's operator, made ready for `plant`.
import { kubectl, run, succeeded } from "./cluster";
import { sampleDocuments, samplesIn, sampleText } from "./samples";

const PROGRAM = `
import os, time
from pyspark.sql import SparkSession
spark = SparkSession.builder.getOrCreate()
while not os.path.exists("/tmp/go"): time.sleep(0.2)
def read(_): return os.environ.get("GREETING")
while not (greeting := spark.sparkContext.parallelize([0], 1).map(read).first()): time.sleep(0.2)
print("The executor says:", greeting)
spark.stop()
`;

/** Puts Kubeflow's CRDs in place of ours, as Helm's. Deleting ours first would kill the jobs that ran on. */
export async function restoreKubeflowCrds() {
  for (const file of samplesIn("kubeflow/crds", "applications.yaml")) {
    const [crd] = sampleDocuments(file);
    await kubectl("patch", "crd", crd.metadata.name, "--type=merge", '--patch={"metadata":{"managedFields":[{}]}}');
    succeeded(
      await run("kubectl", ["replace", "--field-manager=helm", "--filename=-"], { input: JSON.stringify(crd) }),
    );
  }
}

/** Every recording but one, each the application, its driver and the rest. No driver is ever scheduled. */
export function parkedRecordings(except: string): any[][] {
  const recordings = samplesIn("kubeflow/recorded", ".recorded.json").map((file) => JSON.parse(sampleText(file)));
  for (const [, driver] of recordings) Object.assign(driver.spec, { schedulerName: "nobody", nodeName: undefined });
  return recordings.filter(([{ metadata }]) => metadata.name !== except);
}

/**
 * A recording whose driver really runs, in little memory. Once /tmp/go exists, it ends as soon as an executor has a
 * variable that only the pod webhook can give it.
 */
export function liveRecording(name: string): any[] {
  const objects = JSON.parse(sampleText(`kubeflow/recorded/${name}.recorded.json`));
  const [application, driver] = objects;
  application.spec.executor.env = [{ name: "GREETING", value: "from the webhook" }];
  const conf = objects.find(({ data }: any) => data?.["spark.properties"]).data;
  conf["job.py"] = PROGRAM;
  conf["spark.properties"] += [
    "spark.master=k8s://https://kubernetes.default.svc",
    "spark.driver.memory=512m",
    "spark.executor.memory=512m",
    "spark.kubernetes.executor.request.cores=100m",
  ].join("\n");
  const { configMap } = driver.spec.volumes.find((volume: any) => volume.name === "spark-conf-volume-driver");
  configMap.items.push({ key: "job.py", path: "job.py" });
  const [container] = driver.spec.containers;
  container.args.splice(-1, 1, "local:///opt/spark/conf/job.py");
  container.resources.requests = { cpu: "100m", memory: "512Mi" };
  return objects;
}
