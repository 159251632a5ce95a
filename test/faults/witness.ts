// Watches the namespace past the proxy, and reports what must never happen.
import { CONFIG_MAP, INGRESS, POD, SERVICE } from "../../operator/api/kinds";
import { labelsOf } from "../../operator/api/labels";
import { SCHEDULED_APPLICATION } from "../../operator/api/scheduled-application/kind";
import { SPARK_APPLICATION } from "../../operator/api/spark-application/kind";
import { isFinished, stateOf } from "../../operator/api/spark-application/status";
import { SPARK_RUN } from "../../operator/api/spark-run/kind";
import type { KubeClient } from "../../operator/kube/client";
import { Cache } from "../../operator/runtime/cache";
import { silent } from "../support/local-operator";
import { jobIn, type Journal } from "./journal";

const RESULTS: Record<string, string> = { SUCCEEDING: "COMPLETED", FAILING: "FAILED", SUBMISSION_FAILED: "FAILED" };

/** Each edit numbers the spec in its arguments, which the driver's pod shows. */
export const revisionArguments = (revision: number) => [`revision=${revision}`];
const revisionIn = (args: string[] = []) => Number(/revision=(\d+)/.exec(args.join())?.[1] ?? 0);

export interface Driver {
  /** Its submission ID. */
  readonly id: string;
  /** Its application's name and UID. */
  readonly name: string;
  readonly application: string;
  readonly revision: number;
  readonly pod: any;
  /** Set if it ended by itself before its pod was deleted, or was evicted. */
  result?: "COMPLETED" | "FAILED";
  hasFinishedApplication?: boolean;
  goneAt?: number;
}

export class Witness {
  readonly pods: Cache<any, any>;
  readonly applications: Cache<any, any>;
  readonly schedules: Cache<any, any>;
  /** By submission ID: every driver that there has been, each record's spec, and each result that a status has shown. */
  readonly drivers = new Map<string, Driver>();
  readonly records = new Map<string, any>();
  readonly shownResults = new Map<string, { name: string; application: string; result: string }>();
  /** When each application was deleted, by UID. */
  readonly deletions = new Map<string, number>();
  /** By job. */
  readonly driverListeners = new Map<string, (driver: Driver) => void>();
  readonly applicationNames = new Set<string>();
  private readonly driversByName = new Map<string, Driver[]>();
  /** The revision with which each application last finished, by name, so that it outlasts a restore. */
  private readonly finished = new Map<string, number>();
  private readonly runs: Cache<any, any>;

  constructor(
    private readonly client: KubeClient,
    private readonly namespace: string,
    private readonly journal: Journal,
    private readonly violate: (message: string) => void,
  ) {
    [this.pods, this.applications, this.schedules, this.runs] = [
      POD,
      SPARK_APPLICATION,
      SCHEDULED_APPLICATION,
      SPARK_RUN,
    ].map((kind: any) => new Cache({ kind, namespaces: [namespace], view: (object: any) => object }));
    this.pods.onChange(({ view, previous, deleted }) => this.onPod(view, previous, deleted));
    this.applications.onChange(({ view, previous, deleted }) => {
      if (!deleted) return this.onApplication(view, previous);
      this.noteDeletion(view.metadata.uid);
      journal.add(`application ${view.metadata.name} is gone`);
    });
    this.runs.onChange(({ view: { spec }, previous }) => {
      if (previous) return;
      journal.add(`record of ${spec.submissionID}: ${spec.result} ${spec.cause ?? ""}`, jobIn(spec.application));
      if (this.records.has(spec.submissionID)) violate(`an attempt of ${spec.application} got a second record`);
      this.records.set(spec.submissionID, spec);
    });
  }

  async start() {
    const runtime: any = { client: this.client, log: silent, signal: new AbortController().signal, resyncSeconds: 1e6 };
    await Promise.all([this.pods, this.applications, this.schedules, this.runs].map((cache) => cache.start(runtime)));
  }

  /** The first report counts, because the watch lags by seconds after a restart of the API server. */
  noteDeletion(uid: string) {
    if (!this.deletions.has(uid)) this.deletions.set(uid, performance.now());
  }

  driversOf(name: string) {
    return this.driversByName.get(name) ?? [];
  }

  /** Objects that belong to no application's present run. */
  async orphans() {
    const lists = [POD, SERVICE, CONFIG_MAP, INGRESS].map((kind: any) =>
      this.client.list(kind, { namespace: this.namespace, labelSelector: labelsOf(this.client).appName }),
    );
    return (await Promise.all(lists))
      .flat()
      .filter((object) => {
        const { name, id } = this.originOf(object);
        return this.applications.get({ namespace: this.namespace, name })?.status?.submissionID !== id;
      })
      .map(({ metadata }) => metadata.name);
  }

  private originOf({ metadata: { labels } }: any) {
    return { name: labels[labelsOf(this.client).appName], id: labels[labelsOf(this.client).submissionId] };
  }

  private onApplication(application: any, previous: any) {
    const { metadata, spec, status } = application;
    const { name } = metadata;
    const state = stateOf(status);
    if (!previous || describe(previous) !== describe(application)) this.journal.add(describe(application));
    // A schedule names each run after its tick. What the harness itself creates has no owner.
    if (!previous && metadata.ownerReferences && this.applicationNames.has(name))
      this.violate(`${name} was started twice`);
    this.applicationNames.add(name);
    if (RESULTS[state] && status.submissionID)
      this.shownResults.set(status.submissionID, { name, application: metadata.uid, result: RESULTS[state] });
    const driver = this.drivers.get(status?.submissionID);
    if (state === "SUBMISSION_FAILED" && driver) this.violate(`a failed submission of ${name} had a driver`);
    if (isFinished(state)) {
      this.finished.set(name, driver?.revision ?? revisionIn(spec.arguments));
      if (driver) driver.hasFinishedApplication = true;
    } else if (isFinished(stateOf(previous?.status)) && this.finished.get(name) === revisionIn(spec.arguments))
      this.violate(`${name} had finished, and is now ${state}`);
  }

  private onPod(pod: any, previous: any, isGone: boolean) {
    const { name, deletionTimestamp, labels } = pod.metadata;
    const { id } = this.originOf(pod);
    const progress = isGone ? "gone" : `${pod.status.phase}${deletionTimestamp ? ", being deleted" : ""}`;
    this.journal.add(`pod ${name} of ${id}: ${progress}`);
    if (labels["spark-role"] !== "driver") {
      if (deletionTimestamp && !previous?.metadata.deletionTimestamp) void this.checkDriverHasStopped(id);
    } else if (isGone) this.drivers.get(id)!.goneAt = performance.now();
    else if (!previous) this.onDriver(pod);
  }

  private onDriver(pod: any) {
    const { name, id } = this.originOf(pod);
    const application = pod.metadata.ownerReferences[0].uid;
    const driver: Driver = { id, name, application, pod, revision: revisionIn(pod.spec.containers[0].args) };
    if (this.drivers.has(id)) this.violate(`one attempt of ${name} got a second driver`);
    if (this.finished.get(name) === driver.revision) this.violate(`${name} had finished, and got a driver`);
    const hasSucceeded = ({ revision, result }: Driver) => revision === driver.revision && result === "COMPLETED";
    if (this.driversOf(name).some(hasSucceeded)) this.violate(`the program of ${name} had succeeded, and ran again`);
    this.drivers.set(id, driver);
    this.driversByName.set(name, [...this.driversOf(name), driver]);
    this.driverListeners.get(jobIn(name)!)?.(driver);
    if (this.driversOf(name).length > 1) void this.checkNoOverlap(driver);
  }

  private async checkNoOverlap({ id, name, application }: Driver) {
    const earlier = [...this.pods.values()].filter(
      (pod) => this.originOf(pod).id !== id && this.drivers.get(this.originOf(pod).id)?.application === application,
    );
    for (const pod of earlier)
      if (await this.reread(pod)) this.violate(`attempts of ${name} overlap: ${pod.metadata.name} is still there`);
  }

  private async checkDriverHasStopped(id: string) {
    const driver = this.drivers.get(id);
    if (driver && !driver.goneAt && (await this.reread(driver.pod))?.status?.phase === "Running")
      this.violate(`an executor of ${driver.name} was deleted while its driver was running`);
  }

  /** After a fresh list, the cache may not have dropped a pod yet. */
  private async reread({ metadata }: any) {
    const live = await this.client.get(POD, metadata).catch(() => undefined);
    return live?.metadata.uid === metadata.uid ? live : undefined;
  }
}

function describe({ metadata, spec, status }: any) {
  const wanted = `revision ${revisionIn(spec.arguments)}${spec.suspend ? ", suspend" : ""}`;
  const { submissionID = "", runNumber = 0, applicationState } = status ?? {};
  const progress = `${stateOf(status) || "no state"} ${submissionID} run ${runNumber}`;
  return `application ${metadata.name} (${wanted}): ${progress} ${applicationState?.errorMessage ?? ""}`;
}
