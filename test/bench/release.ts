// A burst's share of the ceiling with today's operator and with the latest release's, measured in turn.
import { createNamespace, kubectl, unique } from "../support/cluster";
import { RELEASE_2 } from "../support/projects";
import { burst, clear, submitByHand, WARM_UP, type Target } from "./burst";
import { median, report } from "./figures";
import { install, withKustomize } from "./install";

/** Single bursts of the same code differ by about this much. */
const NOISE = 0.1;

const percent = (share: number) => `${(share * 100).toFixed(0)}%`;

export async function release({ count, runs }: { count: number; runs: number }) {
  const deploy = (checkout: string) => install({ runRecords: {} }, [], withKustomize(checkout));
  const today = await deploy(".");
  const released = await deploy(RELEASE_2.checkout);
  const byHand = { client: today.client, namespace: await createNamespace(unique("ceiling")), submit: submitByHand };

  async function jobsAMinute(target: Target, jobs = count) {
    const seconds = await burst(target, jobs);
    await clear(target);
    // Deleting the jobs makes their records, which must not be written during the next burst.
    await Promise.all([today.settle(), released.settle()]);
    return (jobs * 60) / seconds;
  }

  for (const target of [today, byHand, released]) await jobsAMinute(target, Math.min(WARM_UP, count));
  const shares: { today: number; released: number }[] = [];
  for (let run = 1; run <= runs; run++) {
    // The machine's speed drifts, so the ceiling stands between the two, and they take turns to go first.
    const rates = new Map<Target, number>();
    for (const target of run % 2 ? [today, byHand, released] : [released, byHand, today])
      rates.set(target, await jobsAMinute(target));
    const ceiling = rates.get(byHand)!;
    const share = { today: rates.get(today)! / ceiling, released: rates.get(released)! / ceiling };
    shares.push(share);
    console.log(
      `run ${run}: ceiling ${ceiling.toFixed(0)} a minute, today ${percent(share.today)}, the release ${percent(share.released)}`,
    );
  }

  const own = median(shares.map((share) => share.today));
  const theirs = median(shares.map((share) => share.released));
  report(
    `burst of ${count}, with the webhook and run records`,
    `${percent(own)} of the ceiling, and ${percent(theirs)} for the release`,
    `at least ${percent(1 - NOISE)} of the release's share`,
    own >= theirs * (1 - NOISE),
  );
  await Promise.all([
    today.remove(),
    released.remove(),
    kubectl("delete", "namespace", byHand.namespace, "--wait=false"),
  ]);
}
