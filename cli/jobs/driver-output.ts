import type { V1ContainerState } from "@kubernetes/client-node";
import { once } from "node:events";
import type { Writable } from "node:stream";
import { POD, type Wire } from "../../operator/api/kinds";
import { findSparkContainer } from "../../operator/core/pods";
import { messageOf } from "../../operator/kube/api-error";
import type { KubeClient, ObjectRef } from "../../operator/kube/client";
import { poll, say } from "./user-cluster";

/** Copies a driver's log, and goes on from the same line whenever a proxy or a long silence ends the stream. */
export class DriverOutput {
  /** The timestamp of the newest line that has been copied. */
  private position = "";

  constructor(
    private readonly client: KubeClient,
    private readonly pod: ObjectRef,
    private readonly output: Writable,
  ) {}

  /** Resolves when the driver's container has ended, with its exit code if it has one. */
  copy(): Promise<number | undefined> {
    return poll(() => this.copyMore()).then(
      ({ exitCode }) => exitCode,
      (error: unknown) => void say(`The driver's output cannot be shown: ${messageOf(error)}`),
    );
  }

  /** Returns undefined while there may be more to copy. */
  private async copyMore(): Promise<{ exitCode?: number } | undefined> {
    const pod = await this.client.get(POD, this.pod);
    if (!pod) return {};
    const container = findSparkContainer(pod.spec!.containers, "driver")!.name;
    const { phase, containerStatuses = [] } = pod.status!;
    const state: Wire<V1ContainerState> = containerStatuses.find(({ name }) => name === container)?.state ?? {};
    if (!state.running && !state.terminated) return phase === "Failed" ? {} : undefined;
    return (await this.copyStream(container)) ? state.terminated : undefined;
  }

  /** Returns false if the stream was cut. */
  private async copyStream(container: string): Promise<boolean> {
    const sinceTime = this.position;
    const stream = await this.client.followLog(this.pod, { container, sinceTime });
    // Latin-1 passes every byte through unchanged.
    stream.setEncoding("latin1");
    let unfinished = "";
    try {
      for await (const chunk of stream as AsyncIterable<string>) {
        const lines = (unfinished + chunk).split("\n");
        unfinished = lines.pop()!;
        for (const line of lines) await this.copyLine(`${line}\n`, sinceTime);
      }
      await this.copyLine(unfinished, sinceTime);
      return true;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "ECONNRESET") throw error;
      return false;
    }
  }

  /** The kubelet takes `sinceTime` to the second, so a new stream begins with lines that were already copied. */
  private async copyLine(line: string, sinceTime: string): Promise<void> {
    const [, time] = /^(\d{4}-\S+) /.exec(line) ?? [];
    if (!time || time <= sinceTime) return;
    if (time > this.position) this.position = time;
    if (!this.output.write(line.slice(time.length + 1), "latin1")) await once(this.output, "drain");
  }
}
