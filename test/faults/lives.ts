// What jobs go through. No pod is scheduled: the harness plays the kubelet and Spark, through the API server.
import { POD } from "../../operator/api/kinds";
import { SCHEDULED_APPLICATION } from "../../operator/api/scheduled-application/kind";
import { SPARK_APPLICATION } from "../../operator/api/spark-application/kind";
import { stateOf } from "../../operator/api/spark-application/status";
import { ignoreNotFound, isAlreadyExists } from "../../operator/kube/api-error";
import type { KubeClient } from "../../operator/kube/client";
import { parkedSpec } from "../support/applications";
import { eventually } from "../support/cluster";
import { buildExecutor, exited, setPodStatus } from "../support/parked-pods";
import type { Random } from "./random";
import type { Witness } from "./witness";

const PATIENCE_SECONDS = 240;
const HOLD = "example.com/slow-to-stop";

/** The harness's own calls outlast a restart of the API server. */
const persist = <Value>(call: () => Promise<Value>) =>
  eventually(
    () => call().catch((error) => (isAlreadyExists(error) ? undefined : ignoreNotFound(error))),
    PATIENCE_SECONDS,
  );

export const letGo = (client: KubeClient, pod: any) =>
  persist(() => client.mergePatch(POD, pod, { metadata: { finalizers: null } }));

/** Lets each executor go a while after its deletion, so that a hasty next attempt would overlap with it. */
export function stopExecutorsSlowly(client: KubeClient, witness: Witness, random: Random) {
  witness.pods.onChange(async ({ view: { metadata }, previous, deleted }) => {
    if (deleted || !metadata.deletionTimestamp || previous?.metadata.deletionTimestamp || !metadata.finalizers) return;
    // Some outlast a hasty operator's next attempt even on a machine that is very busy.
    await random.pause(random.pick([1000, 1000, 12_000]));
    await letGo(client, metadata);
  });
}

export class Life {
  /** How many drivers it has had, and must not exceed. */
  driversSeen = 0;

  constructor(
    readonly client: KubeClient,
    readonly witness: Witness,
    readonly ref: { namespace: string; name: string },
    readonly random: Random,
  ) {}

  create(spec: object = {}, kind: any = SPARK_APPLICATION) {
    const object = { metadata: this.ref, spec: kind === SPARK_APPLICATION ? parkedSpec(spec) : spec };
    return persist(() => this.client.create(kind, object));
  }

  edit(spec: object, kind: any = SPARK_APPLICATION) {
    return persist(() => this.client.mergePatch(kind, this.ref, { spec }));
  }

  delete(kind: any, { namespace, name }: any = this.ref) {
    return persist(() => this.client.delete(kind, { namespace, name }));
  }

  until<Value>(goal: string, find: () => Value) {
    return eventually(() => {
      const status = JSON.stringify(this.witness.applications.get(this.ref)?.status?.applicationState);
      return find() || Promise.reject(new Error(`${this.ref.name} never got to ${goal}: ${status}`));
    }, PATIENCE_SECONDS);
  }

  reaches(state: string) {
    return this.until(state, () => stateOf(this.witness.applications.get(this.ref)?.status) === state);
  }

  /** Waits for the next driver, and has it start an executor. */
  async start() {
    const index = this.driversSeen++;
    const driver = await this.until(`driver ${index + 1}`, () => this.witness.driversOf(this.ref.name)[index]);
    await this.random.pause(300);
    await persist(() => setPodStatus(this.client, driver, { phase: "Running" }));
    const executor = buildExecutor(driver, index + 1);
    await persist(() =>
      this.client.create(POD, { ...executor, metadata: { ...executor.metadata, finalizers: [HOLD] } } as any),
    );
    await this.random.pause(700);
    return driver;
  }

  async run(exitCode: number) {
    const driver = await this.start();
    await persist(() => setPodStatus(this.client, driver, exited(exitCode)));
    return driver;
  }
}

const retries = (onFailureRetries: number) => ({
  restartPolicy: { type: "OnFailure", onFailureRetries, onFailureRetryInterval: 1 },
});

export const LIVES: Record<string, (life: Life) => Promise<unknown>> = {
  async succeeds(life) {
    await life.create();
    const driver = await life.run(0);
    await life.reaches("COMPLETED");
    // As a pod collector would, which frees the name for a driver that must not come.
    await life.delete(POD, driver.metadata);
  },
  async retries(life) {
    await life.create(retries(5));
    for (const exitCode of [1, 0]) await life.run(exitCode);
    await life.reaches("COMPLETED");
  },
  async fails(life) {
    await life.create(retries(2));
    for (const exitCode of [1, 1, 1]) await life.run(exitCode);
    await life.reaches("FAILED");
  },
  async refused(life) {
    const { restartPolicy } = retries(9);
    await life.create({
      restartPolicy: { ...restartPolicy, onSubmissionFailureRetries: 9, onSubmissionFailureRetryInterval: 1 },
    });
    await life.reaches("SUBMITTED");
    const { submissionID, executionAttempts } = life.witness.applications.get(life.ref).status;
    const drivers = () => life.witness.driversOf(life.ref.name);
    const driver = await life.until("its driver", () =>
      drivers().find(({ metadata }) => Object.values(metadata.labels).includes(submissionID)),
    );
    await persist(() => setPodStatus(life.client, driver, exited(0)));
    await life.reaches("COMPLETED");
    // The last check fails if the job has had a driver that its status does not count.
    life.driversSeen = executionAttempts;
  },
  async vanishes(life) {
    await life.create(retries(1));
    const driver = await life.start();
    await life.reaches("RUNNING");
    await life.delete(POD, driver.metadata);
    await life.run(0);
    await life.reaches("COMPLETED");
  },
  async edited(life) {
    await life.create();
    await life.start();
    await life.edit({ arguments: ["edited"] });
    const driver = await life.run(0);
    if (!driver.spec.containers[0].args.includes("edited")) throw new Error(`${life.ref.name} lost its edit`);
    await life.reaches("COMPLETED");
  },
  async suspended(life) {
    await life.create();
    await life.start();
    await life.edit({ suspend: true });
    await life.reaches("SUSPENDED");
    await life.edit({ suspend: false });
    await life.run(0);
    await life.reaches("COMPLETED");
  },
  async expires(life) {
    await life.create({ timeToLiveSeconds: 1 });
    await life.run(0);
    await life.until("its expiry", () => !life.witness.applications.get(life.ref));
  },
  async deleted(life) {
    await life.create();
    await life.random.pause(400);
    await life.delete(SPARK_APPLICATION);
    life.driversSeen = 1;
  },
  async scheduled(life) {
    const runs = new Set<string>();
    life.witness.applications.onChange(({ view: { metadata } }) => {
      if (metadata.name.startsWith(`${life.ref.name}-`)) runs.add(metadata.name);
    });
    const concurrencyPolicy = life.random.pick(["Allow", "Replace"]);
    await life.create({ schedule: "@every 2s", concurrencyPolicy, template: parkedSpec() }, SCHEDULED_APPLICATION);
    await life.until("three runs", () => runs.size >= 3);
    await life.delete(SCHEDULED_APPLICATION);
    const ticks = [...runs].map((name) => Number(name.split("-").at(-1)));
    if (ticks.some((tick) => (tick - ticks[0]) % 2 !== 0)) throw new Error(`${life.ref.name} ran between its ticks`);
  },
};
