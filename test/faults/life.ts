import { setTimeout } from "node:timers/promises";
import { POD } from "../../operator/api/kinds";
import { SPARK_APPLICATION } from "../../operator/api/spark-application/kind";
import { stateOf } from "../../operator/api/spark-application/status";
import type { KubeClient } from "../../operator/kube/client";
import { parkedSpec } from "../support/applications";
import type { Journal } from "./journal";
import { PATIENCE_SECONDS, persist, type Kubelet } from "./kubelet";
import type { Random } from "./random";
import { revisionArguments, type Driver, type Witness } from "./witness";

export interface World {
  readonly client: KubeClient;
  readonly witness: Witness;
  readonly kubelet: Kubelet;
  readonly journal: Journal;
  count(fault: string, job?: string): void;
  violate(message: string): void;
}

export const retries = (onFailureRetries: number) => ({
  restartPolicy: { type: "OnFailure", onFailureRetries, onFailureRetryInterval: 1 },
});

/** One job, and what its user and its program do. */
export class Life {
  /** How many drivers it may have had by now. */
  driversAllowed = 0;
  /** What must still be true at the end of the run. Each returns what is wrong. */
  readonly lastChecks: (() => string | false)[] = [];
  private revision = 0;
  private spec: object = {};
  private isDeleted = false;

  constructor(
    readonly world: World,
    readonly ref: { namespace: string; name: string },
    readonly random: Random,
  ) {}

  get application() {
    return this.world.witness.applications.get(this.ref);
  }

  get drivers() {
    return this.world.witness.driversOf(this.ref.name);
  }

  /** After a deletion, this creates another application under the same name. */
  create(spec = this.spec) {
    this.spec = spec;
    this.isDeleted = false;
    const object = { metadata: this.ref, spec: parkedSpec({ ...spec, arguments: revisionArguments(++this.revision) }) };
    return persist(() => this.world.client.create(SPARK_APPLICATION, object));
  }

  edit() {
    return this.patch({ spec: { arguments: revisionArguments(++this.revision) } });
  }

  suspend() {
    return this.patch({ spec: { suspend: true } });
  }

  resume() {
    return this.patch({ spec: { suspend: false } });
  }

  /** Waits until the suspension has taken effect, or has come too late. */
  async resumeOnceSuspended() {
    await this.reaches("SUSPENDED", "COMPLETED");
    await this.resume();
  }

  patch(body: object, kind: any = SPARK_APPLICATION) {
    this.world.journal.add(`user patches ${this.ref.name}: ${JSON.stringify(body)}`);
    return persist(() => this.world.client.mergePatch(kind, this.ref, body));
  }

  async delete(kind: any = SPARK_APPLICATION, { namespace, name, uid }: any = this.ref) {
    this.world.journal.add(`user deletes ${kind.kind} ${name}`);
    if (kind !== POD) this.isDeleted = true;
    const isOwn = kind === SPARK_APPLICATION && name === this.ref.name;
    const known = isOwn ? [this.application?.metadata.uid, ...this.drivers.map((each) => each.application)] : [];
    await persist(() => this.world.client.delete(kind, { namespace, name, uid }));
    for (const each of known) if (each) this.world.witness.noteDeletion(each);
  }

  async until<Value>(goal: string, find: () => Value) {
    const deadline = performance.now() + PATIENCE_SECONDS * 1000;
    for (let found = find(); performance.now() < deadline; found = find()) {
      if (found) return found;
      await setTimeout(50);
    }
    throw new Error(`${this.ref.name} never got to ${goal}`);
  }

  reaches(...states: string[]) {
    return this.until(states.join(" or "), () => states.includes(stateOf(this.application?.status)));
  }

  /** Waits until the latest spec has run and completed, or until the deleted application is gone. */
  ends() {
    if (this.isDeleted) return this.until("its deletion", () => !this.application);
    return this.until(`COMPLETED with revision ${this.revision}`, () => {
      const { status } = this.application ?? {};
      const driver = this.world.witness.drivers.get(status?.submissionID);
      return stateOf(status) === "COMPLETED" && driver?.revision === this.revision;
    });
  }

  nextDriver() {
    const index = this.driversAllowed++;
    return this.until(`driver ${index + 1}`, () => this.drivers[index]);
  }

  async start(given?: Driver) {
    const driver = given ?? (await this.nextDriver());
    await this.random.pause(300);
    await this.world.kubelet.start(driver.pod);
    await this.random.pause(700);
    return driver;
  }

  async exit(driver: Driver, exitCode: number) {
    if (await this.world.kubelet.exit(driver.pod, exitCode)) driver.result = exitCode ? "FAILED" : "COMPLETED";
  }

  async run(exitCode: number, given?: Driver) {
    const driver = await this.start(given);
    await this.exit(driver, exitCode);
    return driver;
  }

  check() {
    const { ref, drivers, driversAllowed } = this;
    if (drivers.length > driversAllowed)
      throw new Error(`${ref.name} had ${drivers.length} drivers, and was to have ${driversAllowed}`);
    const problem = this.lastChecks.map((check) => check()).find(Boolean);
    if (problem) throw new Error(problem);
  }

  /** Runs whichever drivers come. The first ones fail. */
  runEveryDriver(failures = 0) {
    this.driversAllowed += failures + 1;
    this.world.witness.driverListeners.set(this.ref.name, (driver) => {
      this.run(failures-- > 0 ? 1 : 0, driver).catch((error) => this.world.violate(`${driver.name}: ${error}`));
    });
  }
}
