// What each of the operator's processes was told, and when it lost its memory. There are no finalizers, so this decides
// whether the record of a deleted application's driver could have been written.
import { labelsOf } from "../../operator/api/labels";
import type { Prefixed } from "../../operator/api/group-prefix";
import { DEFAULT_LEASE_TIMING } from "../../operator/runtime/leader-election";
import type { Driver } from "./witness";

/** A process may take this long to read what the proxy has sent it. */
export const READING_MS = 1000;

class Leader {
  /** When it first heard of each thing: "driver ID", "end ID" or "deletion UID". */
  readonly heard = new Map<string, number>();
  /** When it was killed or frozen, or lost its lease. */
  readonly losses: number[] = [];
  /** The UIDs of the applications that it knows, and of those in the pages of a list so far. */
  applications = new Set<string>();
  listed = new Set<string>();
  stoppedAt?: number;
  renewedAt?: number;
}

export class Leaders {
  private readonly byProcess = new Map<string, Leader>();
  /** Which process wrote each record and when, by submission ID. */
  private readonly writes = new Map<string, { process: string; time: number }>();

  constructor(private readonly install: Prefixed) {}

  /** Takes a watch event, a list or an object that the proxy has sent to a process. */
  noteAnswer(process: string, answer: any) {
    const leader = this.leader(process);
    const { heard } = leader;
    const hear = (what: string) => heard.has(what) || heard.set(what, performance.now());
    for (const { metadata, status } of answer.items ?? [answer.object ?? answer]) {
      const isDriver = metadata?.labels?.["spark-role"] === "driver";
      const id = isDriver ? metadata.labels[labelsOf(this.install).submissionId] : status?.submissionID;
      if (id) hear(`driver ${id}`);
      if (isDriver && ["Succeeded", "Failed"].includes(status.phase)) hear(`end ${id}`);
      if (answer.type === "DELETED") hear(`deletion ${metadata.uid}`);
      if (answer.object?.kind === "SparkApplication") leader.applications.add(metadata.uid);
      if (answer.kind === "SparkApplicationList") leader.listed.add(metadata.uid);
    }
    if (answer.kind !== "SparkApplicationList" || answer.metadata.continue) return;
    for (const uid of leader.applications) if (!leader.listed.has(uid)) hear(`deletion ${uid}`);
    leader.applications = leader.listed;
    leader.listed = new Set();
  }

  noteRecord(process: string, submissionId: string) {
    this.writes.set(submissionId, { process, time: performance.now() });
  }

  noteRenewal(process: string) {
    const leader = this.leader(process);
    const deadline = (leader.renewedAt ?? Infinity) + DEFAULT_LEASE_TIMING.renewDeadlineMs - READING_MS;
    if (performance.now() > deadline) leader.losses.push(deadline);
    leader.renewedAt = performance.now();
  }

  noteSignal(process: string, signal: NodeJS.Signals) {
    if (signal === "SIGTERM") this.leader(process).stoppedAt = performance.now();
    else if (signal !== "SIGCONT") this.leader(process).losses.push(performance.now());
  }

  hasHeardOfDeletion(process: string, uid: string) {
    return this.leader(process).heard.has(`deletion ${uid}`);
  }

  /** Returns a process that knew of the driver, and then led for long enough or was stopped gracefully. */
  whoCouldRecord({ id, application, goneAt }: Driver, deletedAt: number, enoughMs: number) {
    return [...this.byProcess].find(([, { heard, losses, stoppedAt }]) => {
      const knownAt = heard.get(`driver ${id}`);
      if (knownAt === undefined) return false;
      const dueAt = Math.max(knownAt, deletedAt, goneAt!) + enoughMs;
      if (losses.some((time) => time <= dueAt && time >= knownAt - READING_MS)) return false;
      if (stoppedAt === undefined || stoppedAt > dueAt) return true;
      return Math.max(knownAt, heard.get(`deletion ${application}`) ?? Infinity) + READING_MS <= stoppedAt;
    })?.[0];
  }

  /** Whether the process that wrote a driver's record had heard of its end by then, and by the deletion. */
  writerKnewOfEnd({ id }: Driver, deletedAt: number) {
    const { process, time = Infinity } = this.writes.get(id) ?? {};
    return (this.leader(process!).heard.get(`end ${id}`) ?? Infinity) + READING_MS <= Math.min(time, deletedAt);
  }

  private leader(process: string) {
    if (!this.byProcess.has(process)) this.byProcess.set(process, new Leader());
    return this.byProcess.get(process)!;
  }
}
