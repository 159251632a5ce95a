// No pod is scheduled: this plays the kubelet and Spark, through the API server. The API server removes an unscheduled
// pod at once, so a finalizer stands for a container that is still running.
import { toTimestamp } from "../../operator/api/condition";
import { POD } from "../../operator/api/kinds";
import { hasCode, ignoreNotFound, isAlreadyExists } from "../../operator/kube/api-error";
import { pathOf, type KubeClient } from "../../operator/kube/client";
import { eventually } from "../support/cluster";
import { buildExecutor, exited } from "../support/parked-pods";
import type { Random } from "./random";
import type { Witness } from "./witness";

export const PATIENCE_SECONDS = 240;
const RUNNING = "example.com/slow-to-stop";
/** Each driver claims this age, so that all attempts use the same, and the totals tell how many they hold. */
export const DRIVER_AGE_SECONDS = 1e8;
const SIGTERM_EXIT_CODE = 143;
/** The longest outlast a restart of the operator, or a hasty operator's next attempt on a machine that is very busy. */
export const STOP_MS = { driver: [300, 1000, 6000], executor: [1000, 1000, 12_000] };
/** A run with a planted bug ends at its first violation, so it never waits this long. */
export const PLANTED_STOP_MS = { driver: [300], executor: [60_000] };
export const QUICK_STOP_MS = { driver: [300, 2000], executor: [1000] };

/** The harness's own calls outlast a restart of the API server. */
export const persist = <Value>(call: () => Promise<Value>) =>
  eventually(
    () => call().catch((error) => (isAlreadyExists(error) ? undefined : ignoreNotFound(error))),
    PATIENCE_SECONDS,
  );

export const letGo = (client: KubeClient, pod: any) =>
  persist(() => client.mergePatch(POD, pod, { metadata: { finalizers: null } }));

const progressOf = ({ phase, containerStatuses }: any) => containerStatuses?.[0].state.terminated.exitCode ?? phase;

export class Kubelet {
  private readonly starts = new Map<string, Promise<void>>();
  private executors = 0;

  constructor(
    private readonly client: KubeClient,
    private readonly witness: Witness,
    private readonly random: Random,
    private readonly stopMs: typeof STOP_MS,
  ) {
    witness.pods.onChange(({ view, previous, deleted }) => {
      const { deletionTimestamp, finalizers } = view.metadata;
      if (!deleted && deletionTimestamp && finalizers && !previous?.metadata.deletionTimestamp) void this.stop(view);
    });
  }

  /** Starts a driver, and has it create an executor. */
  start(driver: any) {
    const work = async () => {
      const startTime = toTimestamp(new Date(Date.now() - DRIVER_AGE_SECONDS * 1000));
      if (!(await this.update(driver, { phase: "Running", startTime }, [RUNNING]))) return;
      const executor = buildExecutor(driver, ++this.executors);
      const metadata = { ...executor.metadata, finalizers: [RUNNING] };
      await persist(() => this.client.create(POD, { ...executor, metadata } as any));
    };
    this.starts.set(driver.metadata.uid, work());
    return this.starts.get(driver.metadata.uid)!;
  }

  /** Ends a driver's program. Returns false if the pod's deletion came first. */
  exit(driver: any, exitCode: number) {
    return this.update(driver, exited(exitCode), null);
  }

  private async stop(pod: any) {
    const role = pod.metadata.labels["spark-role"] as keyof typeof STOP_MS;
    // A driver creates no executor once it has stopped.
    await this.starts.get(pod.metadata.uid);
    await this.random.pause(this.random.pick(this.stopMs[role]));
    if (role === "driver") await persist(() => this.patchStatus(pod, { status: exited(SIGTERM_EXIT_CODE) }));
    await letGo(this.client, pod.metadata);
  }

  /** Leaves alone a pod that is being deleted, and the next attempt's pod, which has the same name. */
  private async update({ metadata }: any, status: any, finalizers: string[] | null): Promise<boolean> {
    let pod = this.witness.pods.get(metadata);
    const attempt = async (): Promise<boolean> => {
      if (pod?.metadata.uid !== metadata.uid) return false;
      // An earlier try may have landed. The phase would not show that, as the pod collector also sets `Failed`.
      if (progressOf(pod.status) === progressOf(status)) return true;
      if (pod.metadata.deletionTimestamp) return false;
      try {
        await this.patchStatus(pod, {
          metadata: { resourceVersion: pod.metadata.resourceVersion, finalizers },
          status,
        });
        return true;
      } catch (error) {
        if (!hasCode(error, 409)) throw error;
        pod = await this.client.get(POD, metadata);
        return attempt();
      }
    };
    return (await persist(attempt)) ?? false;
  }

  private patchStatus({ metadata }: any, body: object) {
    const path = `${pathOf(POD, metadata)}/status`;
    return this.client.call({ method: "PATCH", path, contentType: "application/merge-patch+json", body });
  }
}
