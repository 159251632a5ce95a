import { html } from "hono/html";
import type { Attempt } from "../data/views";
import type { Html, Site } from "./layout";
import { stateName, time, toneOf, type Content } from "./parts";

const MAX_BARS = 60;
/** A few runs get narrow bars, and do not stretch across the plot. */
const MIN_SLOTS = 20;

export interface Measure {
  readonly title: string;
  readonly of: (run: Attempt) => number | undefined;
  readonly format: (value: number) => string;
}

interface Bar {
  readonly value: number;
  readonly label: string;
  readonly tone: string;
  readonly href?: string;
}

export interface BarChart {
  readonly title: string;
  /** For a screen reader, which gets the values from a table instead of the bars. */
  readonly label: string;
  readonly bars: readonly Bar[];
  readonly format: (value: number) => string;
  /** What the first bar and the last stand for. */
  readonly ends: Html;
  readonly minSlots?: number;
}

export function barChart({ title, label, bars, format, ends, minSlots = 0 }: BarChart): Html {
  const highest = Math.max(...bars.map(({ value }) => value));
  const slots = Math.max(bars.length, minSlots);
  const bar = ({ value, label, tone, href }: Bar, index: number): Html => {
    // A link needs something to click on.
    const height = Math.max(href || value > 0 ? 1 : 0, (100 * value) / (highest || 1));
    const x = slots - bars.length + index + 0.15;
    const shape = html`<title>${label}</title>
      <rect class="${tone}" x="${x}" y="${100 - height}" width="0.7" height="${height}" />`;
    return href ? html`<a href="${href}" tabindex="-1">${shape}</a>` : html`<g>${shape}</g>`;
  };
  return html`<figure aria-label="${label}">
    <figcaption><strong>${title}</strong><span class="muted">highest ${format(highest)}</span></figcaption>
    <svg viewBox="0 0 ${slots} 100" preserveAspectRatio="none" aria-hidden="true">${bars.map(bar)}</svg>
    <p class="muted">${ends}</p>
  </figure>`;
}

/** Draws a bar for each of the newest runs, oldest first. */
export function plot({ addresses }: Site, runs: readonly Attempt[], { title, of, format }: Measure): Content {
  const shown = runs
    .filter((run) => of(run) !== undefined)
    .slice(0, MAX_BARS)
    .reverse();
  if (shown.length === 0) return undefined;
  const bars = shown.map((run) => ({
    value: of(run)!,
    label: `${run.startTime}: ${format(of(run)!)}, ${stateName(run.state)}`,
    tone: toneOf(run.state),
    href: addresses.job(run),
  }));
  const label = `${title} of the last ${shown.length} runs`;
  const ends = html`${time(shown[0]!.startTime)} ${time(shown.at(-1)!.startTime)}`;
  return barChart({ title, label, bars, format, ends, minSlots: MIN_SLOTS });
}
