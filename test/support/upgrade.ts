// An install with one of everything that an upgrade could disturb, under API groups and namespaces of its own.
import { existsSync, readFileSync, rmSync } from "node:fs";
import { parse, stringify } from "yaml";
import { installName } from "../../operator/api/install/settings";
import { SCHEDULED_APPLICATION } from "../../operator/api/scheduled-application/kind";
import { FOR_EVER, Job, LONG_API_TIMEOUTS, tinySpec } from "./applications";
import { eventually, kubectl, removeClusterObjects, run, sandboxClient, succeeded, unique } from "./cluster";
import { writeFiles } from "./files";
import { tinyServer } from "./history";

const INSTALLED = "node_modules/pulumi-spark-operator";
const LISTEN = ["sh", "-c", "trap exit TERM; httpd -f -p 15002 & wait"];
export const TINY_CONNECT = {
  image: "localhost/busybox:1",
  sparkVersion: "4.1.2",
  sparkConf: { "spark.eventLog.enabled": "false" },
  server: { template: { spec: { containers: [{ name: "spark-kubernetes-driver", command: LISTEN }] } } },
  executor: { instances: 1 },
};

/** Spelt out, because the examples leave out what today's defaults give, and a release has to run this too. */
const PI = {
  type: "Python",
  image: "localhost/spark:4.1.2",
  sparkVersion: "4.1.2",
  mainApplicationFile: "local:///opt/spark/examples/src/main/python/pi.py",
  sparkConf: LONG_API_TIMEOUTS,
  driver: { memory: "512m", coreRequest: "100m", serviceAccount: "spark-operator-spark" },
  executor: { instances: 1, memory: "512m", coreRequest: "100m" },
};

/** It never ticks by itself in a test. */
export const RARELY = { schedule: "0 0 29 2 *", successfulRunHistoryLimit: 5 };

export const UP = ["up", "--yes", "--skip-preview"];
export const DESTROY = ["destroy", "--yes", "--skip-preview"];
export const REFRESH = ["refresh", "--yes", "--skip-preview"];

export class Install {
  readonly name = unique("trial-up");
  readonly home = `${this.name}-operator`;
  readonly namespace = `${this.name}-jobs`;
  readonly otherNamespace = `${this.name}-other`;
  readonly historyUrl = `http://localhost:14040/${this.name}/past`;
  readonly config: Record<string, any>;
  env: Record<string, string> = {};
  readonly hasRealHistory: boolean;
  private encryptionsalt?: string;

  constructor({ hasRealHistory = false } = {}) {
    this.hasRealHistory = hasRealHistory;
    const { name, namespace } = this;
    const history = {
      clusterConfig: { ingress: { host: "localhost:14040", path: `/${name}/past` } },
      sparkHistory: { config: { eventLog: { enabled: true, accessModes: ["ReadWriteOnce"] } } },
    };
    const image = { repository: "localhost/spark", tag: "4.1.2" };
    this.config = {
      cluster: { context: "sandbox" },
      namespace: this.home,
      jobNamespaces: [namespace],
      crds: { groupPrefix: name, keepOnDestroy: false },
      operator: { nodeImage: "localhost/node:24" },
      ui: {
        ingressClassName: "nginx",
        urlFormat: `localhost:14040/${name}/ui/{{$appName}}`,
        routes: { stable: { url: `localhost:14040/${name}/stable`, application: "running" } },
      },
      historyServers: { past: { spec: hasRealHistory ? { image, ...history } : tinyServer(history) } },
      setupJobs: { once: { script: "echo done" } },
      applications: { running: { spec: tinySpec(FOR_EVER) }, finished: { wait: true, spec: tinySpec("true") } },
      connectServers: { shared: { spec: TINY_CONNECT } },
      previewIdentity: {},
    };
  }

  /** Writes the config as a stack file. It takes nothing from a shipped stack, whose keys a release may not know. */
  stackFile() {
    const config = Object.fromEntries(
      Object.entries(this.config).map(([key, value]) => [`spark-operator:${key}`, value]),
    );
    return `${writeFiles({ "Pulumi.yaml": stringify({ encryptionsalt: this.encryptionsalt, config }) })}/Pulumi.yaml`;
  }

  /** Runs Pulumi on this install's stack, in a checkout or in a copy of a release's program. */
  attempt(project: string, args: string[]) {
    const flags = [`--cwd=${project}`, `--stack=${this.name}`, "--non-interactive", "--color=never"];
    return run("pulumi", [...args, ...flags], { env: this.environment() });
  }

  /** Runs a command of `spark-operator` on this install's stack, as the user of a checkout or of the library does. */
  cli(project: string, args: string[], env = {}) {
    const isLibrary = existsSync(`${project}/${INSTALLED}`);
    const executable = isLibrary ? ["node", `${INSTALLED}/dist/cli/main.js`] : ["npm", "run", "--silent", "cli", "--"];
    return run("env", [`--chdir=${project}`, ...executable, ...args, `--stack=${this.name}`], {
      env: { ...this.environment(), ...env },
    });
  }

  report(project: string, env = {}) {
    return this.cli(project, ["preview", `--config-file=${this.stackFile()}`], env);
  }

  /** Runs `spark-operator migrate`, and returns what it prints. */
  async migrate(project: string) {
    return succeeded(await this.cli(project, ["migrate"])).stdout;
  }

  async state(project: string) {
    return JSON.parse(succeeded(await this.attempt(project, ["stack", "export"])).stdout).deployment.resources as any[];
  }

  private environment() {
    return { ...this.env, DECLARED: JSON.stringify(this.config) };
  }

  /** A library program reads the config from its environment, and ignores the stack file's keys. */
  pulumi(project: string, args: string[]) {
    return this.attempt(project, [...args, `--config-file=${this.stackFile()}`]).then(succeeded);
  }

  async deploy(project: string) {
    succeeded(await this.attempt(project, ["stack", "init", "--no-select"]));
    const written = `${project}/Pulumi.${this.name}.yaml`;
    this.encryptionsalt = parse(readFileSync(written, "utf8")).encryptionsalt;
    rmSync(written);
    await this.pulumi(project, UP);
    await Promise.all([this.job("running").reaches("RUNNING"), this.job("shared").reaches("RUNNING")]);
  }

  /** Puts a new job namespace first. The entries name no namespace, and must stay in the old one. */
  extendJobNamespaces() {
    this.config.jobNamespaces = [this.otherNamespace, this.namespace];
  }

  job(name: string, namespace = this.namespace) {
    return new Job(name, namespace, this.name);
  }

  kubectl(...args: string[]) {
    return kubectl(`--namespace=${this.namespace}`, ...args);
  }

  async createSchedule() {
    const spec = { ...RARELY, template: tinySpec("true") };
    const metadata = { name: "rare", namespace: this.namespace };
    await (await sandboxClient(this.name)).create(SCHEDULED_APPLICATION, { metadata, spec } as any);
  }

  /** Asks for a run of the schedule, waits until it has completed that many, and returns the last. */
  async runSchedule(count: number) {
    const client = await sandboxClient(this.name);
    const ref = { name: "rare", namespace: this.namespace };
    const annotations = { "sparkoperator.k8s.io/run-now": String(count) };
    await client.mergePatch(SCHEDULED_APPLICATION, ref, { metadata: { annotations } });
    return eventually(async () => {
      const { status } = (await client.get(SCHEDULED_APPLICATION, ref))!;
      expect(status!.pastSuccessfulRunNames).toHaveLength(count);
      return this.job(status!.lastRunName!);
    });
  }

  createJob(spec: object, namespace = this.namespace) {
    return Job.create(spec, { namespace, groupPrefix: this.name });
  }

  /** Runs real Spark, which leaves an event log, and returns the job's last status. */
  async runPi() {
    return (await this.createJob(PI)).reaches("COMPLETED");
  }

  async listedLogs() {
    const applications: any = await (await fetch(`${this.historyUrl}/api/v1/applications`)).json();
    return applications.map(({ id }: any) => id);
  }

  /** The UID of every object of the install, by `Kind/name`. */
  async objects(): Promise<Record<string, string>> {
    const own = ["sparkapplications", "scheduledsparkapplications", "sparkconnects"].map(
      (plural) => `${plural}.${this.name}.sparkoperator.k8s.io`,
    );
    const builtIn = "deployments,services,secrets,configmaps,serviceaccounts,roles,rolebindings,leases";
    const inJobNamespace = [builtIn, "pods,jobs,ingresses,pvc", ...own].join(",");
    const clusterScoped = "crds,clusterroles,mutatingwebhookconfigurations,validatingwebhookconfigurations";
    const lists = await Promise.all([
      ...this.config.jobNamespaces.map((each: string) =>
        kubectl("get", inJobNamespace, `--namespace=${each}`, "--output=json"),
      ),
      kubectl("get", builtIn, `--namespace=${this.home}`, "--output=json"),
      kubectl(
        "get",
        clusterScoped,
        `--selector=app.kubernetes.io/part-of=${installName({ groupPrefix: this.name })}`,
        "--output=json",
      ),
    ]);
    const items = lists.flatMap((list) => JSON.parse(list).items);
    return Object.fromEntries(
      items.map(({ kind, metadata }) => [`${kind}/${metadata.name}@${metadata.namespace ?? ""}`, metadata.uid]),
    );
  }

  /** Removes what destroy keeps. */
  async remove() {
    await removeClusterObjects(this.name);
    await kubectl(
      "delete",
      "namespace",
      this.home,
      this.namespace,
      this.otherNamespace,
      "--ignore-not-found",
      "--wait=false",
    );
  }
}
