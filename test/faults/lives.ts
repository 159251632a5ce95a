// What jobs go through.
import { POD } from "../../operator/api/kinds";
import { SCHEDULED_APPLICATION } from "../../operator/api/scheduled-application/kind";
import { parkedSpec } from "../support/applications";
import { persist } from "./kubelet";
import { retries, type Life } from "./life";
import { restoreApplication, restoreSchedule } from "./restores";

export const LIVES: Record<string, (life: Life) => Promise<unknown>> = {
  async succeeds(life) {
    await life.create();
    const driver = await life.run(0);
    await life.reaches("COMPLETED");
    // As a pod collector would, which frees the name for a driver that must not come.
    await life.delete(POD, driver.pod.metadata);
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
    const { submissionID, executionAttempts } = life.application.status;
    await life.exit(await life.until("its driver", () => life.drivers.find(({ id }) => id === submissionID)!), 0);
    await life.reaches("COMPLETED");
    // The last check fails if the job has had a driver that its status does not count.
    life.driversAllowed = executionAttempts;
  },
  async vanishes(life) {
    await life.create(retries(1));
    const driver = await life.start();
    await life.reaches("RUNNING");
    driver.result = "FAILED";
    await life.delete(POD, driver.pod.metadata);
    await life.run(0);
    await life.reaches("COMPLETED");
  },
  async edited(life) {
    await life.create();
    await life.start();
    await life.edit();
    await life.run(0);
    await life.ends();
  },
  async suspended(life) {
    await life.create();
    await life.start();
    await life.suspend();
    await life.resumeOnceSuspended();
    await life.run(0);
    await life.reaches("COMPLETED");
  },
  async expires(life) {
    await life.create({ timeToLiveSeconds: 1 });
    await life.run(0);
    await life.until("its expiry", () => !life.application);
  },
  async deleted(life) {
    await life.create();
    await life.random.pause(400);
    await life.delete();
    life.driversAllowed = 1;
  },
  async scheduled(life) {
    const { client, witness } = life.world;
    const runs = () => [...witness.applicationNames].filter((name) => name.startsWith(`${life.ref.name}-`));
    const concurrencyPolicy = life.random.pick(["Allow", "Replace"]);
    const spec = { schedule: "@every 2s", concurrencyPolicy, template: parkedSpec() };
    await persist(() => client.create(SCHEDULED_APPLICATION, { metadata: life.ref, spec } as any));
    await life.until("three runs", () => runs().length >= 3);
    await life.delete(SCHEDULED_APPLICATION);
    const ticks = runs().map((name) => Number(name.split("-").at(-1)));
    if (ticks.some((tick) => (tick - ticks[0]) % 2 !== 0)) throw new Error(`${life.ref.name} ran between its ticks`);
  },
  restored: restoreApplication,
  restoredschedule: restoreSchedule,
};
