const MAX_LINES = 150;

/** Finds the job in a URL, a body or a message. The names of a job's pods, records and runs all start with its own. */
export const jobIn = (text: string) => /[a-z]+-j\d+/.exec(text)?.[0];

/** What happened to each job, and to the operator meanwhile, for the report of a violation. */
export class Journal {
  private readonly entries: { time: number; job?: string; text: string }[] = [];

  /** An entry that names no job concerns them all. */
  add(text: string, job = jobIn(text)) {
    this.entries.push({ time: performance.now(), job, text });
  }

  historyOf(job: string) {
    const own = this.entries.filter((entry) => entry.job === job);
    if (own.length === 0) return "";
    const isMeanwhile = (time: number) => time >= own[0].time && time <= own.at(-1)!.time + 10_000;
    const all = this.entries.filter((entry) => (entry.job ? entry.job === job : isMeanwhile(entry.time)));
    // A long history keeps the job's own entries and the changes of leader.
    return all
      .filter((entry) => all.length <= MAX_LINES || entry.job || !entry.text.startsWith("FAULT"))
      .map(({ time, text }) => `${(time / 1000).toFixed(3).padStart(9)}  ${text}`)
      .join("\n");
  }
}
