// Requests times lifetimes. The status lists the pods that are being counted, so counting twice changes nothing, and a
// new leader goes on from where the last one stopped.
import type { V1PodSpec } from "@kubernetes/client-node";
import { toTimestamp } from "../../api/condition";
import type { Rates } from "../../api/install/run-records";
import type { Usage } from "../../api/spark-application/run-figures";
import type { ApplicationStatus } from "../../api/spark-application/status";
import { amountsOfPod } from "../submission";

type Metering = NonNullable<ApplicationStatus["metering"]>;
/** Times are in Unix seconds. */
export type Reservation = [cores: number, gibibytes: number, start: number, end?: number];

const NOTHING: Usage = { coreSeconds: 0, memoryGiBSeconds: 0 };

const rounded = (value: number, digits: number): number => Number(value.toFixed(digits));

export function reservationOf(spec: V1PodSpec, startTime: string): Reservation {
  const { cpu = 0, memory = 0 } = amountsOfPod(spec);
  return [rounded(cpu, 3), rounded(memory / 2 ** 30, 4), Date.parse(startTime) / 1000];
}

export function costOf({ coreSeconds, memoryGiBSeconds }: Usage, { coreHour, memoryGiBHour }: Rates): number {
  return rounded((coreSeconds * coreHour + memoryGiBSeconds * memoryGiBHour) / 3600, 6);
}

/** Adds the reservations to a total. One without an end lasts until `openEnd`, and none lasts beyond `limit`. */
function add(total: Usage, reservations: readonly Reservation[], openEnd: number, limit: number): Usage {
  let { coreSeconds, memoryGiBSeconds } = total;
  for (const [cores, gibibytes, start, end = openEnd] of reservations) {
    const seconds = Math.max(0, Math.min(end, limit) - start);
    coreSeconds += cores * seconds;
    memoryGiBSeconds += gibibytes * seconds;
  }
  return { coreSeconds: rounded(coreSeconds, 3), memoryGiBSeconds: rounded(memoryGiBSeconds, 3) };
}

export interface Reading {
  /** The run's pods that the operator knows of, by a short ID. */
  readonly pods: Readonly<Record<string, Reservation>>;
  /** The present, or the end of the run, in Unix seconds. */
  readonly time: number;
  /** When this leader began to watch pods. A pod that vanished unseen is counted until then. */
  readonly watchedSince: number;
}

export function meter(
  earlier: Metering | undefined,
  { pods, time, watchedSince }: Reading,
): { usage: Usage; metering: Metering } {
  const listed = Object.entries(earlier?.pods ?? {}) as [string, Reservation][];
  const gone = listed.filter(([id]) => !Object.hasOwn(pods, id)).map(([, reservation]) => reservation);
  const lastSeen = Math.max(watchedSince, earlier ? Date.parse(earlier.time) / 1000 : 0);
  const settled = add(earlier?.settled ?? NOTHING, gone, lastSeen, time);
  return {
    usage: add(settled, Object.values(pods), time, time),
    metering: { time: toTimestamp(new Date(time * 1000)), settled, pods: pods as Metering["pods"] },
  };
}
