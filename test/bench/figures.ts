export function percentile(values: number[], share: number) {
  return values.toSorted((left, right) => left - right)[Math.ceil(values.length * share) - 1];
}

export const median = (values: number[]) => percentile(values, 0.5);

export async function secondsFor(work: () => Promise<unknown>) {
  const started = performance.now();
  await work();
  return (performance.now() - started) / 1000;
}

/** Does the work for each index, from several clients at once. */
export async function inParallel(count: number, work: (index: number) => Promise<unknown>) {
  let next = 0;
  const client = async () => {
    while (next < count) await work(next++);
  };
  await Promise.all(Array.from({ length: 16 }, client));
}

/** Prints a result. One that misses its target fails the benchmark. */
export function report(measure: string, figure: string, target: string, isMet: boolean) {
  console.log(`${isMet ? "ok  " : "MISS"}  ${measure}: ${figure} (target: ${target})`);
  if (!isMet) process.exitCode = 1;
}
