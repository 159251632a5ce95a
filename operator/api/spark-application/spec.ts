import { z } from "zod";
import * as field from "../fields";
import { volume } from "../kubernetes-types";
import { ingressTlsSchema } from "../routing";
import { driverSchema, executorSchema, secretKeys } from "./role";

const { flag, integer, labelMap, numericText, objectName, oneOf, port, text, textList, textMap } = field;

const exposureFields = {
  servicePort: port.describe("Port of the Service."),
  servicePortName: field.dnsLabel.describe("Name of that port."),
  serviceType: oneOf("ClusterIP", "NodePort", "LoadBalancer").describe("Type of the Service. Default ClusterIP."),
  serviceLabels: labelMap.describe("Labels to add to the Service."),
  serviceAnnotations: textMap.describe("Annotations of the Service."),
  ingressAnnotations: textMap.describe("Annotations of the route, in place of the stack's defaults."),
  ingressTLS: z.array(ingressTlsSchema).describe("TLS of the Ingress, in place of the stack's."),
};

const driverIngressSchema = z
  .strictObject({ ...exposureFields, ingressURLFormat: text.describe("URL of the route, written like ui.urlFormat.") })
  .partial()
  .extend({ servicePort: exposureFields.servicePort, servicePortName: exposureFields.servicePortName });

const dependenciesSchema = z.strictObject({
  jars: textList.describe("Jars for the class path."),
  files: textList.describe("Files for each working directory."),
  pyFiles: textList.describe("Python files, zips and eggs for PYTHONPATH."),
  archives: textList.describe("Archives to unpack in each working directory."),
  packages: textList.describe("Maven coordinates, which the driver resolves."),
  excludePackages: textList.describe("group:artifact pairs to leave out of that resolution."),
  repositories: textList.describe("Further Maven repositories."),
});

const restartPolicySchema = z.strictObject({
  type: oneOf("Never", "OnFailure", "Always").describe("When to run again. Default Never."),
  onFailureRetries: integer(0).describe("With OnFailure, how often to retry a failed run. Default 0."),
  onlyAfterDisruption: flag.describe(
    "With OnFailure, retry a lost node or an eviction, and no failure of the program.",
  ),
  onFailureRetryInterval: integer(1).describe("Seconds of back-off for each failed run in a row. Default 5."),
  onSubmissionFailureRetries: integer(0).describe("With OnFailure, how often to retry a submission. Default 0."),
  onSubmissionFailureRetryInterval: integer(1).describe("Seconds of back-off for each failed submission. Default 5."),
});

const dynamicAllocationSchema = z.strictObject({
  enabled: flag.describe("Let Spark add and remove executors."),
  initialExecutors: integer(0).describe("Executors to start with."),
  minExecutors: integer(0).describe("Fewest executors."),
  maxExecutors: integer(0).describe("Most executors."),
  shuffleTrackingEnabled: flag.describe("Keep executors that hold shuffle data. Default true."),
  shuffleTrackingTimeout: integer(0).describe("Milliseconds for which to keep them."),
});

const prometheusSchema = z.strictObject({
  jmxExporterJar: text.describe("Path of the JMX exporter's jar in the image."),
  port: integer(1024, 49_151).optional().describe("Port of the exporter. Default 8090."),
  portName: text.optional().describe("Name of that port. Default jmx-exporter."),
  configFile: text.optional().describe("Path of the exporter's configuration in the image."),
  configuration: text.optional().describe("The exporter's configuration, where configFile is not set."),
});

const monitoringSchema = z.strictObject({
  exposeDriverMetrics: flag.describe("Export the driver's metrics."),
  exposeExecutorMetrics: flag.describe("Export the executors' metrics."),
  metricsProperties: text.describe("Content of Spark's metrics.properties."),
  metricsPropertiesFile: text.describe("Path of a metrics.properties in the image."),
  prometheus: prometheusSchema.describe("The Prometheus JMX exporter."),
});

const batchSchedulerOptionsSchema = z.strictObject({
  queue: text.describe("The queue, for Volcano and YuniKorn."),
  priorityClassName: text.describe("Priority class of Volcano's PodGroup."),
  resources: field
    .kubernetesType<Record<string, string | number>>()
    .describe("What the PodGroup reserves. Default: the driver and the first executors."),
});

const optionalFields = z.strictObject({
  type: oneOf("Java", "Scala", "Python", "R").describe("Language of the program. Default Scala."),
  mode: oneOf("cluster", "client").describe("Only cluster runs."),
  sparkVersion: field
    .matching(/^v?\d+(\.\d+)*([-+._][-+\w.]*)?$/, "is not a version: write one such as 4.1.2", numericText)
    .describe("Version of Spark in the image. The driver is set up as that version's spark-submit would."),
  pythonVersion: oneOf("2", "3").describe("Major version of Python."),
  mainClass: text.describe("Main class of a Java or Scala program."),
  arguments: textList.describe("Arguments of the program."),
  proxyUser: text.describe("User to impersonate."),
  image: text.describe("Image of the driver and the executors."),
  imagePullPolicy: field.pullPolicy.describe("Pull policy of that image. Default IfNotPresent."),
  imagePullSecrets: z.array(objectName).describe("Secrets for pulling it."),
  sparkConf: field.settingsMap.describe("Spark properties. Typed fields win over them."),
  hadoopConf: field.settingsMap.describe("Hadoop properties, without the prefix spark.hadoop."),
  sparkConfFrom: secretKeys.describe("Spark properties, each from one key of a Secret."),
  hadoopConfFrom: secretKeys.describe("Hadoop properties, likewise."),
  sparkConfigMap: objectName.describe("ConfigMap of Spark's configuration files, such as log4j2.properties."),
  hadoopConfigMap: objectName.describe("ConfigMap of Hadoop's configuration files, such as core-site.xml."),
  memoryOverheadFactor: field
    .matching(/^(\d+(\.\d*)?|\.\d+)$/, "is not a factor: write a number such as 0.2", numericText)
    .describe("Overhead as a share of the heap. Default 0.1, or 0.4 for Python and R."),
  volumes: z.array(volume).describe("Volumes that the roles may mount."),
  nodeSelector: labelMap.describe("Node labels for both roles."),
  deps: dependenciesSchema.partial().describe("What the program needs beside its main file."),
  suspend: flag.describe("Stop the run and start none until this is false again."),
  timeToLiveSeconds: integer().describe("Delete the application this long after it ends. Default never."),
  startDeadlineSeconds: integer(1).describe("Fail a run whose driver has not started after this long. Default never."),
  restartPolicy: restartPolicySchema.partial().describe("Whether and when to run again."),
  failureRetries: integer().describe("Has no effect: use restartPolicy.onFailureRetries."),
  retryInterval: integer().describe("Has no effect: use restartPolicy.onFailureRetryInterval."),
  driverPodDisruptionBudget: flag.describe("Keep node drains from evicting the driver. Default false."),
  dynamicAllocation: dynamicAllocationSchema.partial().describe("Spark's dynamic allocation."),
  batchScheduler: text.describe("volcano, yunikorn, or the name of a scheduler with scheduler-plugins' coscheduling."),
  batchSchedulerOptions: batchSchedulerOptionsSchema.partial().describe("What that scheduler is told."),
  sparkUIOptions: z.strictObject(exposureFields).partial().describe("The Service and route of the Spark UI."),
  driverIngressOptions: z.array(driverIngressSchema).describe("A Service and a route for each further driver port."),
  monitoring: monitoringSchema.partial().describe("Metrics of the job itself."),
});

export const applicationSpecSchema = optionalFields.partial().extend({
  mainApplicationFile: text.describe("The program: local:///path in the image, or a URI that the driver can fetch."),
  driver: driverSchema.describe("The driver pod."),
  executor: executorSchema.describe("The executor pods."),
});

export type ApplicationSpec = z.output<typeof applicationSpecSchema>;
