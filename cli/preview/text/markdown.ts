// Users' text is shown as code, fenced by more backticks than it contains, so it cannot become markup or a mention.
import { maskText } from "./masking";

const MAX_SPAN_LENGTH = 200;
const MAX_MESSAGE_LENGTH = 500;
const MAX_NAMED = 10;

function fenceFor(text: string, least: number): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0);
  return "`".repeat(Math.max(least, longest + 1));
}

export function shorten(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length)}…` : text;
}

function span(text: string, maxLength: number): string {
  const line = shorten(maskText(text), maxLength).replace(/[\r\n]+/g, " ");
  const fence = fenceFor(line, 1);
  return fence.length > 1 ? `${fence} ${line} ${fence}` : `\`${line}\``;
}

export const code = (text: string): string => span(text, MAX_SPAN_LENGTH);

/** For a whole message that quotes users' text. */
export const quoted = (text: string): string => span(text, MAX_MESSAGE_LENGTH);

export function codeBlock(language: string, lines: readonly string[]): string {
  const text = lines.join("\n");
  const fence = fenceFor(text, 3);
  return `${fence}${language}\n${text}\n${fence}`;
}

/** Returns as many lines as fit in `characters`, followed by a line that counts any that were left out. */
export function truncateLines(lines: readonly string[], characters: number, rest: (count: number) => string): string[] {
  let left = characters;
  const kept = lines.findIndex((line) => (left -= line.length + 1) < 0);
  return kept === -1 ? [...lines] : [...lines.slice(0, kept), rest(lines.length - kept)];
}

/** Joins the first few items, and counts the rest. */
export function joined(items: readonly string[], separator = ", ", most = MAX_NAMED): string {
  const rest = items.length > most ? [`and ${items.length - most} more`] : [];
  return [...items.slice(0, most), ...rest].join(separator);
}

export const listed = (names: readonly string[]): string => joined(names.map(code));
