// Reads and writes the java.util.Properties format, in UTF-8.

const ESCAPES: Record<string, string> = { "\t": "t", "\n": "n", "\f": "f", "\r": "r" };
const UNESCAPES: Record<string, string> = { t: "\t", n: "\n", f: "\f", r: "\r" };

/** Besides Java's special characters, escape control characters and lone surrogates, which the file would corrupt. */
const SPECIAL_IN_KEY = /[\\=:#! \p{Cc}\p{Cs}]/gu;
const SPECIAL_IN_VALUE = /^ |[\\=:#!\p{Cc}\p{Cs}]/gu;

function escape(character: string): string {
  if ("\\=:#! ".includes(character)) return `\\${character}`;
  return `\\${ESCAPES[character] ?? `u${character.charCodeAt(0).toString(16).padStart(4, "0")}`}`;
}

function unescape(text: string): string {
  return text.replace(/\\(u[0-9a-fA-F]{4}|.|$)/gs, (_, code: string) =>
    code.length > 1 ? String.fromCharCode(parseInt(code.slice(1), 16)) : (UNESCAPES[code] ?? code),
  );
}

/** Lines are sorted, so that equal properties give equal text. */
export function formatProperties(properties: Iterable<readonly [string, string]>): string {
  const lines = Array.from(
    properties,
    ([key, value]) => `${key.replace(SPECIAL_IN_KEY, escape)}=${value.replace(SPECIAL_IN_VALUE, escape)}\n`,
  );
  return lines.sort().join("");
}

export function parseProperties(text: string): Map<string, string> {
  const properties = new Map<string, string>();
  for (const line of logicalLines(text)) {
    const [head, key = ""] = /^((?:\\.|[^\\=: \t\f])*)[ \t\f]*[=:]?[ \t\f]*/s.exec(line)!;
    properties.set(unescape(key), unescape(line.slice(head.length)));
  }
  return properties;
}

/** Drops comments and blank lines, and joins each line that ends in an unescaped backslash to the next. */
function* logicalLines(text: string): Generator<string> {
  let pending = "";
  for (const physical of text.split(/\r\n|\r|\n/)) {
    const line = physical.replace(/^[ \t\f]+/, "");
    if (pending === "" && /^([#!]|$)/.test(line)) continue;
    const continues = line.replaceAll("\\\\", "").endsWith("\\");
    pending += continues ? line.slice(0, -1) : line;
    if (continues) continue;
    yield pending;
    pending = "";
  }
  if (pending !== "") yield pending;
}
