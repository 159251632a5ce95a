// Finds credentials in free text. A job controls its log, so every search here takes linear time: a pattern either has
// a bound, or cannot start again inside the text that it has just read.
import { isHarmless, namesCredential } from "./credential-names";

type Span = readonly [start: number, end: number];

/** A string in quotes, also inside another string. One that is never closed may have been cut, so it ends the line. */
const QUOTED = String.raw`\\"(?:(?!\\").)*(?:\\")?|"{3}.*|'{3}.*|"(?:[^"\\\n]|\\.)*"?|'(?:[^'\\\n]|\\.)*'?`;
/** Punctuation ends a word only if a space or another `name=` follows, because a password may contain it. */
const WORD = String.raw`(?:[^\s&;,"']|[&;,](?![\s"']|$|[\w.-]{1,64}=)|["'](?=\w))+`;
const BRACKETED = String.raw`\{\{[\w .$]+\}\}|\{[^}]+\}?|\[[^\]]+\]?`;
const VALUE = new RegExp(String.raw`[bfru]?(?:${QUOTED})|(?:${BRACKETED})(?:(?![,;&)\]}])${WORD})?|${WORD}`, "y");
const LITERAL = new RegExp(QUOTED, "g");

/** Matches a PEM, OpenSSH or PGP private key, with real or escaped line breaks. The heading alone is not a key. */
const PRIVATE_KEY =
  /-----BEGIN [A-Z\d ]{0,32}PRIVATE KEY(?: BLOCK)?-----(?=(?:(?!-----)[^]){0,256}?[A-Za-z\d+/]{32})(?<value>(?:[\w\s+/=\\:,.]|-(?!-))*)/dg;

/** Credentials that their own form or their surroundings give away. A `name`, if there is one, must be a credential's. */
const FORMS = [
  PRIVATE_KEY,
  // A line of a private key, for a log that is read a line at a time or from the middle.
  /^[ \t]*(?=.{0,70}[a-z])(?=.{0,70}[A-Z])(?=.{0,70}\d)(?<value>[A-Za-z\d+/]{64}(?:[A-Za-z\d+/]{6})?)$/dgm,
  // A URL's password. After a port and a path or a parameter, an @ does not end a password.
  /:\/\/[^\s/:["]*:(?!\d{1,5}(?:[/']|[?#;,][^\s@]{0,256}[=/]))(?<value>(?:(?!:\/\/)[^\s"@])+(?:@[^\s/?#"',;@]*(?=@))*)@/dg,
  /jdbc:oracle:\w{1,8}:\w{1,128}\/(?<value>[^\s@]{1,256})@/dg,
  /\b(?:Bearer|Basic) (?<value>[\w.~+/=-]{16,})/dg,
  /\bcurl\b.{0,256}? (?:-u|--user)[ =]["']?[^\s:]{0,256}:(?<value>[^\s"']+)/dg,
  /\blogin \S{1,256} password (?<value>\S+)/dg,
  /\bidentified by (?<value>'[^'\n]*'|"[^"\n]*")/dgi,
  // JSON web tokens, and the tokens of GitHub, GitLab, Slack, Google, Vault and Databricks.
  /(?<![\w-])(?<value>eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)/dg,
  /(?<![\w-])(?<value>(?:gh[opsur]_|github_pat_|glpat-|xox[abpr]-|AIza|ya29\.|hvs\.|dapi(?=[\da-f]{32}))[\w-]{20,})/dg,
  // An entry of a pod's `env` in JSON or YAML, a property of Hadoop's XML, and an XML element.
  new RegExp(
    String.raw`name\\?["']?: ?\\?["']?(?<name>[\w.-]+)\\?["']?,?\s*\\?["']?value\\?["']?: ?(?<value>${QUOTED}|${WORD})`,
    "dgi",
  ),
  /<name>(?<name>[\w.-]+)<\/name>\s*<value>(?<value>[^<]*)/dg,
  /<(?<name>[\w.-]+)>(?<value>[^<]*)<\/\k<name>>/dg,
  // `.option("password", "x")`, `["--password", "x"]`, and a Scala pair as `spark-submit --verbose` prints it.
  new RegExp(String.raw`(?:\(["']|["']--)(?<name>[\w.-]+)["'], ?(?<value>${QUOTED})`, "dg"),
  /\((?<name>[\w-]+\.[\w.-]+),(?<value>[^\s()]+)\)/dg,
];

/**
 * A name, and the separator before its value: `=`, `:`, an arrow, a type hint or a space, perhaps after a closing
 * quote.
 */
const ASSIGNMENT =
  /(?<![\w./-])([\w./-]+)(: (?:str|bytes|String|Optional\[str\]) = |(?:\\?["']\]?)?(?:[ \t]*(?:[-=]>|[:!=]?=|:(?!:))[ \t]*)|[ \t]+)/g;
const AUTH_SCHEME = /^(?:Bearer|Basic|Negotiate|Token) +(?=\S)/i;
const PASSWORD = /(passw(or)?d|passphrase|pwd)$/i;
/** A class of Java or Python is often followed by a colon and a message, as a logger's or an exception's name. */
const CLASS_NAME = /(^|\.)[A-Z][A-Za-z\d]*[a-z][A-Za-z\d]*$/;
const CREDENTIAL_ENDING = /(passw(or)?d|passphrase|pwd|secret|token|credentials?|key|authorization|cookie)$/i;
/** AWS and Hadoop name errors like this, as in `ExpiredToken`. */
const ERROR_CODE = /Invalid|Expired|Missing/;

/** The line after this one is source code. */
const PYTHON_FRAME = /^\s*File "[^"]*", line \d+/;
/** The start of a call, a subscript or a member of `self`. */
const EXPRESSION = /^(?:(?:self|this)\.\w|[A-Za-z_][\w.]*(?:\($|(?:\(.*\)|\[.*\])(?![^\s,.:;()[\]])))/;
/** What comes before a literal that says where to look or how to parse, as in `os.environ["X"]` or `s.split("|")`. */
const LOOKUP = /(?:[\w)\]]\[|\b(?:get\w*|pop|open|r?split|[lr]?strip|decode|encode)\()$/;
/** How far from a name the line is read to tell code from data. */
const CONTEXT_LENGTH = 200;

interface Line {
  readonly text: string;
  /** Where the line's first word starts, after any indentation or bullet. */
  readonly start: number;
  /** Up to here, the line is known to be code outside any string. */
  readonly codeEnd: number;
}

interface Assignment {
  readonly name: string;
  readonly separator: string;
  readonly index: number;
  /** The start of what follows the separator. */
  readonly next: string;
}

const unquote = (value: string): string => value.replace(/^[bfru]?\\?["']|\\?["']$/g, "");

/** Returns whether a value follows the name. In a sentence, the next word is not one. */
function assigns({ name, separator, index, next }: Assignment, line: Line): boolean {
  if (separator.trim() === "") {
    if (name.startsWith("-")) return !next.startsWith("--");
    // A line of a properties file, or an option in SQL.
    return index === line.start && name.includes(".")
      ? /^\S+\s*$/.test(next)
      : PASSWORD.test(name) && /^["']/.test(next);
  }
  return !/^:\s*$/.test(separator) || isKeyBeforeColon(name, separator, next);
}

function isKeyBeforeColon(name: string, separator: string, next: string): boolean {
  // A path, or a link in a chain of errors such as "getting credentials: exec: not found".
  if (name.startsWith("/") || /^\w+:(\s|$)/.test(next)) return false;
  // URNs, ARNs and hosts with a port also have a colon with no space after it.
  if (separator === ":") return PASSWORD.test(name);
  return !CLASS_NAME.test(name) || (CREDENTIAL_ENDING.test(name) && !ERROR_CODE.test(name));
}

/** Returns whether the value is code that computes a credential. */
function isComputed({ separator, index, next }: Assignment, line: Line): boolean {
  if (/^[bfru]?\\?["']/.test(next)) return false;
  if (index < line.codeEnd) return true;
  if (!separator.includes("=") || !EXPRESSION.test(next)) return false;
  // Without spaces it is a keyword argument, or else data such as Scala's `password=Some(x)`.
  const isArgument = /(\(|, | {2})$/.test(line.text.slice(Math.max(index - 2, 0), index));
  return separator.endsWith(" ") || (isArgument && /^[a-z_]/.test(next));
}

/** Returns whether the value is the rest of the line, as it is in YAML or in a header, where it may have spaces. */
function fillsLine({ name, separator, index, next }: Assignment, line: Line): boolean {
  const isEntry = (index === line.start && CREDENTIAL_ENDING.test(name)) || /cookie$/i.test(name);
  return isEntry && /^:\s+$/.test(separator) && !/^["']/.test(next);
}

function valueSpan(assignment: Assignment, line: Line): Span {
  const { name, separator, index, next } = assignment;
  const start = index + name.length + separator.length + (AUTH_SCHEME.exec(next)?.[0].length ?? 0);
  if (fillsLine(assignment, line)) return [start, Math.max(start, line.text.trimEnd().length)];
  VALUE.lastIndex = start;
  const value = VALUE.exec(line.text)?.[0] ?? "";
  // A word does not include the brackets that close the list or the call around it.
  const closing = /[([{"']/.test(value) ? 0 : /(?<![)\]}])[)\]}]*$/.exec(value)![0].length;
  return [start, start + value.length - closing];
}

/** In code, only a literal can be a credential. */
function literalSpans(text: string, from: number): Span[] {
  return [...text.slice(from).matchAll(LITERAL)].flatMap(({ 0: literal, index }): Span[] => {
    const start = from + index;
    const isLookup = LOOKUP.test(text.slice(Math.max(start - CONTEXT_LENGTH, 0), start));
    return isLookup || isHarmless(unquote(literal)) ? [] : [[start, start + literal.length]];
  });
}

function assignedSpans(line: Line): Span[] {
  const { text } = line;
  const spans: Span[] = [];
  let end = 0;
  let codeStart = text.length;
  for (const { 0: whole, 1: name = "", 2: separator = "", index } of text.matchAll(ASSIGNMENT)) {
    if (index < end) continue;
    const next = text.slice(index + whole.length, index + whole.length + CONTEXT_LENGTH);
    const assignment = { name, separator, index, next };
    if (!assigns(assignment, line) || !namesCredential(name)) continue;
    if (isComputed(assignment, line)) {
      codeStart = Math.min(codeStart, index + whole.length);
      continue;
    }
    const span = valueSpan(assignment, line);
    end = span[1];
    const value = unquote(text.slice(...span));
    // A bracket or a bar alone opens a block, whose lines have names of their own.
    if (!isHarmless(value) && !/^[{[|)]$/.test(value)) spans.push(span);
  }
  return [...spans, ...literalSpans(text, codeStart)];
}

function spansOfForms(text: string): Span[] {
  return FORMS.flatMap((form) =>
    [...text.matchAll(form)].flatMap(({ groups, indices }): Span[] => {
      const { name, value = "" } = groups!;
      return (name === undefined || namesCredential(name)) && !isHarmless(unquote(value))
        ? [indices!.groups!.value!]
        : [];
    }),
  );
}

/** Returns where the credentials are, in order and without overlaps. */
function findSpans(text: string): Span[] {
  const found = spansOfForms(text);
  let offset = 0;
  let isSource = false;
  for (const line of text.split("\n")) {
    const place = { text: line, start: line.search(/[^\s>-]|-\S|$/), codeEnd: isSource ? line.search(/["'#]|$/) : 0 };
    for (const [start, end] of assignedSpans(place)) found.push([offset + start, offset + end]);
    offset += line.length + 1;
    isSource = PYTHON_FRAME.test(line);
  }
  const merged: [number, number][] = [];
  for (const [start, end] of found.sort(([left], [right]) => left - right)) {
    const last = merged.at(-1);
    if (last && start <= last[1]) last[1] = Math.max(last[1], end);
    else merged.push([start, end]);
  }
  return merged;
}

/** Puts `mask` in place of each credential in text such as a log, Java options, a JDBC URL or an error message. */
export function maskCredentialsIn(text: string, mask: string): string {
  const spans = findSpans(text);
  const shown = spans.map(([start], index) => text.slice(spans[index - 1]?.[1] ?? 0, start));
  return [...shown, text.slice(spans.at(-1)?.[1] ?? 0)].join(mask);
}

/** Returns the credentials in a property's or a variable's value: the whole value, or else those inside it. */
export function credentialsOf(name: string, value: string): string[] {
  if (isHarmless(value)) return [];
  return namesCredential(name) ? [value] : findSpans(value).map((span) => unquote(value.slice(...span)));
}

export function holdsPrivateKey(text: string): boolean {
  return text.search(PRIVATE_KEY) >= 0;
}
