import { setTimeout } from "node:timers/promises";
import { POD } from "../../operator/api/kinds";
import { labelsOf } from "../../operator/api/labels";
import type { KubeClient } from "../../operator/kube/client";
import {
  createNamespace,
  createSparkAccounts,
  eventually,
  installCrds,
  kubectl,
  sandboxClient,
  unique,
} from "../support/cluster";
import { settingsFor } from "../support/config";
import { jobIn, Journal } from "./journal";
import { Kubelet, letGo, PATIENCE_SECONDS, PLANTED_STOP_MS, QUICK_STOP_MS, STOP_MS } from "./kubelet";
import { Leaders } from "./leaders";
import { Life } from "./life";
import { buildOperator, Operators } from "./operators";
import { allowPodDeletions, requireUidToDeletePods } from "./pod-collector";
import { startProxy, type Call } from "./proxy";
import type { Random } from "./random";
import { RecordCheck } from "./records";
import { TotalsCheck } from "./totals";
import { Witness } from "./witness";

const GROUP_PREFIX = "trials";
const DENIAL = 'it is forbidden: User "operator" cannot use this resource';
/** Each refusal lengthens the job's back-off. */
const QUOTA_REFUSALS_FOR_A_JOB = 2;
/** A kill waits up to this long for other jobs to reach their chosen writes, so that one restart serves them all. */
const GATHER_MS = 2000;
/** These give each new leader the chance to run a finished job again. More would slow every list and start. */
const ENDED_JOBS_KEPT = 100;
/** How long a leader has to write a deleted application's record, and the harness to wait for every record. */
const TIME_LIMITS = {
  calm: { writeMs: 5000, waitSeconds: 45 },
  // A stalled watch takes 13 s to be noticed, and failed writes back off.
  stormy: { writeMs: 20_000, waitSeconds: PATIENCE_SECONDS },
};

export const KILLS = ["killed before a write", "killed after a write"] as const;
export const REFUSALS = ["409", "429", "500", "reply lost", "403"] as const;
type WriteFault = (typeof KILLS | typeof REFUSALS)[number];

/** Holds one of a job's writes, before or after the API server gets it, until `spring` resolves. */
export interface Trap {
  readonly earlierWrites: number;
  readonly side: "before" | "after";
  spring(): Promise<void>;
}

/** Jobs that live their lives while the operator's calls and processes are broken. */
export class Harness {
  readonly namespace = unique("faults");
  /** By kind. */
  readonly injected: Record<string, number> = {};
  readonly lives: Life[] = [];
  readonly journal = new Journal();
  readonly leaders = new Leaders({ groupPrefix: GROUP_PREFIX });
  /** By job. */
  readonly traps = new Map<string, Trap>();
  client!: KubeClient;
  witness!: Witness;
  kubelet!: Kubelet;
  records?: RecordCheck;
  totals?: TotalsCheck;
  operators!: Operators;
  proxy!: Awaited<ReturnType<typeof startProxy>>;
  /** The process that last renewed the lease. */
  leader?: string;
  /** How many writes the API server has accepted. */
  writes = 0;
  isNamespaceLost = false;
  recordsWaitFor?: Promise<void>;
  /** Sees each write but those of events and the lease, and may choose a fault for it. */
  onWrite: (call: Call) => WriteFault | undefined = () => undefined;
  private readonly ended: Life[] = [];
  private readonly landed = new Map<string, number>();
  private readonly configMapJobs = new Map<string, string>();
  private readonly statusDenied = new Set<string>();
  private readonly quotaRefusals = new Map<string, number>();
  private readonly quota: Random;
  private downtime?: { readonly begun: Promise<unknown>; users: number };

  constructor(
    readonly random: Random,
    readonly isQuick: boolean,
    readonly violate: (message: string) => void,
  ) {
    this.quota = random.fork("quota");
  }

  get total() {
    return Object.values(this.injected).reduce((sum, count) => sum + count, 0);
  }

  count(fault: string, subject = "") {
    this.injected[fault] = (this.injected[fault] ?? 0) + 1;
    this.journal.add(`FAULT ${fault} ${subject}`);
  }

  async start(bug?: string) {
    const { namespace, journal, leaders, violate } = this;
    const settings = settingsFor({
      crds: { groupPrefix: GROUP_PREFIX },
      namespace,
      jobNamespaces: [namespace],
      // A stalled watch is noticed when its time is up. Each write that a trap holds takes up a worker.
      operator: { resyncSeconds: 8, workers: 64 },
      webhook: { enabled: false },
      runRecords: { maxPerNamespace: 10_000 },
    });
    const [file] = await Promise.all([
      buildOperator(bug),
      installCrds(GROUP_PREFIX),
      requireUidToDeletePods(namespace),
    ]);
    await createSparkAccounts([await createNamespace(namespace)]);
    this.client = await sandboxClient(GROUP_PREFIX);
    this.witness = new Witness(this.client, namespace, journal, violate);
    const stopMs = bug ? PLANTED_STOP_MS : this.isQuick ? QUICK_STOP_MS : STOP_MS;
    this.kubelet = new Kubelet(this.client, this.witness, this.random.fork("kubelet"), stopMs);
    this.records = new RecordCheck(this.witness, leaders);
    this.totals = new TotalsCheck(this.witness, namespace);
    await Promise.all([this.witness.start(), this.totals.start(this.client)]);
    this.proxy = await startProxy(
      (call) => this.handle(call),
      (caller, answer) => leaders.noteAnswer(caller, answer),
    );
    this.operators = new Operators(file, { settings, ...this.proxy }, violate, (process, signal) => {
      journal.add(`${signal} to ${process}`);
      leaders.noteSignal(process, signal);
    });
    this.operators.start("first");
  }

  async live(kind: string, story: (life: Life) => Promise<unknown>) {
    const life = this.newLife(kind);
    await story(life);
    // The restored jobs stay, since their last checks need them.
    if (life.lastChecks.length === 0) this.ended.push(life);
    if (this.ended.length > ENDED_JOBS_KEPT) await this.ended.shift()!.delete();
  }

  newLife(kind: string) {
    const name = `${kind}-j${this.lives.length}`;
    this.lives.push(new Life(this, { namespace: this.namespace, name }, this.random.fork(name)));
    return this.lives.at(-1)!;
  }

  writesOf({ ref }: Life) {
    return this.landed.get(ref.name) ?? 0;
  }

  /** Kills the operator, and starts it again once this work and any that joins it is done. */
  async whileDown(work: () => Promise<void>) {
    const downtime = (this.downtime ??= {
      begun: this.killOnceGathered(),
      users: 0,
    });
    downtime.users++;
    await downtime.begun;
    await work();
    if (--downtime.users > 0) return;
    this.downtime = undefined;
    this.operators.succeed(this.operators.newest);
  }

  private async killOnceGathered() {
    const deadline = performance.now() + GATHER_MS;
    while (this.traps.size > 0 && performance.now() < deadline) await setTimeout(50);
    this.operators.signal(this.operators.newest, "SIGKILL");
  }

  async whileStatusDenied({ ref }: Life, work: () => Promise<void>) {
    this.statusDenied.add(ref.name);
    await work();
    this.statusDenied.delete(ref.name);
  }

  async restartGracefully() {
    this.count("graceful restart");
    await this.operators.restartGracefully(this.operators.newest);
  }

  /** Checks the records once every job has ended, before a later fault can excuse one that is missing. */
  async checkRecords(weather: keyof typeof TIME_LIMITS) {
    const { writeMs, waitSeconds } = TIME_LIMITS[weather];
    const records = this.records!;
    await eventually(() => {
      const wrong = records.wrong();
      if (wrong.length > 0) this.violate(firstOf(wrong));
      const missing = records.missing(writeMs);
      if (missing.length > 0) throw new Error(firstOf(missing));
    }, waitSeconds);
    records.closePhase();
  }

  async checkLast() {
    await eventually(async () => {
      const orphans = await this.witness.orphans();
      if (orphans.length > 0) throw new Error(`orphaned: ${orphans.join(", ")}`);
    }, PATIENCE_SECONDS);
    await this.checkRecords("stormy");
    await eventually(() => {
      const problems = this.totals!.problems();
      if (problems.length > 0) throw new Error(firstOf(problems));
    });
    for (const life of this.lives) life.check();
  }

  async stop() {
    this.operators?.stop();
    await kubectl("delete", "namespace", this.namespace, "--wait=false");
    await allowPodDeletions(this.namespace);
    // A held pod would keep the namespace for ever.
    const pods = (await this.client?.list(POD, { namespace: this.namespace })) ?? [];
    await Promise.all(pods.map(({ metadata }) => metadata.finalizers && letGo(this.client, metadata)));
  }

  private async handle(call: Call) {
    if (this.isNamespaceLost && !call.url.includes("/leases")) return call.refuse(403, DENIAL);
    if (call.method !== "GET" && !/\/events\?|dryRun|\/leases|accessreviews/.test(call.url))
      return this.handleWrite(call, this.jobOf(call));
    const answer = await call.forward();
    if (answer.statusCode! < 300 && call.method === "PUT" && call.url.includes("/leases/")) {
      if (this.leader !== call.caller) this.journal.add(`${call.caller} leads`);
      this.leader = call.caller;
      this.leaders.noteRenewal(call.caller);
    }
    call.relay(answer);
  }

  private async handleWrite(call: Call, job: string) {
    const what = `${call.method} ${call.url.replace(/^.*\/namespaces\/[^/]+\/|\?.*/g, "")} by ${call.caller}`;
    const trap = this.operators.isAlive(call.caller) ? this.takeTrap(job) : undefined;
    if (trap?.side === "before") {
      await trap.spring();
      if (!this.operators.isAlive(call.caller)) return call.hangUp();
    }
    const isDenied = this.statusDenied.has(job) && call.url.includes("/status");
    const isOverQuota = !isDenied && this.isOverQuota(call, job);
    // A stopping process has only seconds left, so a fault could make it lose records through no fault of its own.
    const fault =
      isDenied || isOverQuota || trap || !this.operators.isAlive(call.caller) ? undefined : this.onWrite(call);
    if (fault) this.count(fault, `${job}: ${what}`);
    if (isDenied) this.journal.add(`${what}: denied`, job);
    if (isDenied || isOverQuota || Number(fault)) {
      call.refuse(
        Number(fault ?? 403),
        isOverQuota ? "exceeded quota" : isDenied || fault === "403" ? DENIAL : undefined,
      );
      return trap?.side === "after" ? trap.spring() : undefined;
    }
    if (fault === "killed before a write") return this.operators.restart(call.caller);
    if (call.url.includes("/sparkruns")) await this.recordsWaitFor;
    const answer = await call.forward();
    this.journal.add(`${what}: ${answer.statusCode}`, job);
    if (answer.statusCode! < 300) this.noteWrite(call, job);
    if (trap?.side === "after") await trap.spring();
    if (!fault) return call.relay(answer);
    answer.resume();
    if (fault === "killed after a write") this.operators.restart(call.caller);
    call.hangUp();
  }

  /** A ConfigMap's name does not show its job, so the call that deletes one is known by the call that created it. */
  private jobOf({ url, body }: Call) {
    // The totals name every schedule, and are no write of one job.
    if (url.includes("/sparkusages")) return "no job";
    const configMap = /spark-drv-\w+-conf-map/.exec(url + body)?.[0] ?? "";
    const job = jobIn(url + body) ?? this.configMapJobs.get(configMap) ?? "no job";
    if (configMap) this.configMapJobs.set(configMap, job);
    return job;
  }

  private takeTrap(job: string) {
    const trap = this.traps.get(job);
    return trap && trap.earlierWrites <= (this.landed.get(job) ?? 0) && this.traps.delete(job) ? trap : undefined;
  }

  /** Only the jobs that retry their submissions meet a full quota, because any other would rightly fail. */
  private isOverQuota({ method, url, body }: Call, job: string) {
    if (!job.startsWith("refused-") || method !== "POST" || !/\/(configmaps|pods|services)\?/.test(url)) return false;
    const earlier = this.quotaRefusals.get(job) ?? 0;
    if (earlier >= QUOTA_REFUSALS_FOR_A_JOB || this.quota.fraction() > 0.4) return false;
    this.quotaRefusals.set(job, earlier + 1);
    this.count("quota exceeded", job);
    this.records!.refused.add(JSON.parse(body).metadata.labels[labelsOf(this.client).submissionId]);
    return true;
  }

  private noteWrite({ method, url, body, caller }: Call, job: string) {
    this.writes++;
    this.landed.set(job, (this.landed.get(job) ?? 0) + 1);
    if (method !== "POST") return;
    const { metadata, spec } = JSON.parse(body);
    if (url.includes("/pods?")) this.records!.created.add(metadata.labels[labelsOf(this.client).submissionId]);
    if (url.includes("/sparkruns?")) this.leaders.noteRecord(caller, spec.submissionID);
  }
}

const firstOf = ([first, ...others]: string[]) =>
  others.length > 0 ? `${first}\nand ${others.length} more, such as:\n${others.slice(0, 5).join("\n")}` : first;
