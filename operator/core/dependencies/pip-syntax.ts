// The syntax of pip's requirements files.

const SHORT_OPTIONS: Readonly<Record<string, string>> = {
  "-r": "--requirement",
  "-c": "--constraint",
  "-e": "--editable",
  "-f": "--find-links",
  "-i": "--index-url",
};

export const ARCHIVE = /\.(whl|zip|tar|tgz|tbz|txz|tar\.(gz|bz2|xz))$/i;

export interface Line {
  readonly number: number;
  readonly text: string;
}

export interface Option {
  /** The long form, such as `--index-url`. */
  readonly name: string;
  readonly value?: string;
}

/** Joins each line that ends in a backslash to the next, and drops comments and blank lines. */
export function logicalLines(content: string): Line[] {
  const lines: Line[] = [];
  let pending: string[] = [];
  for (const [index, line] of [...content.split(/\r?\n/), ""].entries()) {
    const isComment = line.trimStart().startsWith("#");
    const continues = line.endsWith("\\") && !isComment;
    pending.push(isComment ? "" : continues ? line.slice(0, -1) : line);
    if (continues) continue;
    // The parts are indented for the eye, and a hundred hashes would repeat that a hundred times.
    const joined = pending.map((part) => part.replace(/^\s+/, " ")).join("");
    const text = joined
      .split(/(?:^|\s)#/, 1)[0]!
      .trim()
      .replaceAll("  --", " --");
    if (text) lines.push({ number: index + 2 - pending.length, text });
    pending = [];
  }
  return lines;
}

/** Normalises a package's or an extra's name as an index does. */
export const normalise = (name: string): string => name.toLowerCase().replace(/[-_.]+/g, "-");

/** Returns the normalised name in a line such as `Sales[spark]>=1`. */
export const packageOf = (specifier: string): string => normalise(/^\s*([\w.-]*)/.exec(specifier)![1]!);

/** Splits a line as a POSIX shell would. Returns undefined if a quote is not closed. */
function splitWords(text: string): string[] | undefined {
  const words: string[] = [];
  let word: string | undefined;
  for (const [part] of `${text} `.matchAll(/\s+|[^\s"'\\]+|\\.|'[^']*'|"[^"]*"|["']/g)) {
    if (part === '"' || part === "'") return undefined;
    if (/^\s/.test(part)) {
      words.push(word ?? "");
      word = undefined;
    } else word = (word ?? "") + (/^["']/.test(part) ? part.slice(1, -1) : part.replace(/^\\/, ""));
  }
  return words;
}

/** Parses a line of options, each written as `-r x`, `-rx`, `--requirement x` or `--requirement=x`. */
export function parseOptions(text: string): Option[] | undefined {
  const words = splitWords(text);
  return words?.flatMap((word, index): Option[] => {
    const [, name, attached] = /^(--[^=]*|-.)=?(.*)$/s.exec(word) ?? [];
    if (name === undefined) return [];
    const next = words[index + 1];
    return [{ name: SHORT_OPTIONS[name] ?? name, value: attached || (next?.startsWith("-") ? undefined : next) }];
  });
}

export function formatOption({ name, value }: Option): string {
  if (value === undefined) return name;
  return `${name} ${/[\s"'\\]/.test(value) ? `'${value.replaceAll("'", `'"'"'`)}'` : value}`;
}

/**
 * Splits a line such as `./a.whl[x]; python_version < "4"` or `a[x] @ file:a.whl`, where `rest` is its marker and options.
 * `path` may be a URL. Returns undefined for a line that only names a package.
 */
export function pathInRequirement(text: string): Record<"path" | "extras" | "rest", string> | undefined {
  const end = text.search(/;|\s-[-a-zA-Z]|$/);
  const target = text.slice(0, end).trim();
  const [, nameExtras = "", location = target] = /^[\w.-]+ ?(\[[^[\]]*\])? ?@ ?(\S.*)$/.exec(target) ?? [];
  const [, path = location, extras = nameExtras] = /^([^[]+)(\[[^[\]]*\])$/.exec(location) ?? [];
  const isPath = /^(\.|file:)|\//.test(path) || ARCHIVE.test(path);
  return isPath ? { path, extras, rest: text.slice(end) } : undefined;
}
