// Pulumi hides only the values that were marked secret. The report is posted for others to read, so it also masks the
// plain values that look like credentials.
import { looksSecret } from "../../operator/api/problem";
import { isTree } from "../../operator/api/tree";

export const SECRET = "[secret]";
export const UNKNOWN = "04da6b54-80e4-46f7-96ec-b56ff0331ba9";
export const MASK = "[masked]";

/** A shorter value would match unrelated words in an error message. */
const MIN_SEARCHED_LENGTH = 6;

/** Names of credentials that Spark's own redaction pattern misses. */
const OTHER_CREDENTIAL = /passwd|passphrase|(?<![a-z])(pwd|sig)$|(api|account|private)[._-]?key|authorization$/i;
/** Keys that look secret, but whose values only say where a credential is, or of what type. */
const REFERENCES = [
  /(secret[._-]?(name|namespace|type)|pull[._-]?secrets?|file|path|provider|provider\.type|endpoint)$/i,
  /^(exist|existing|admin|user|ca|tls)Secret$/,
  /^spark\.kubernetes\.(driver|executor)\.(secrets|secretKeyRef)\./,
  /\/(auth|auth-tls|proxy-ssl|rolls-with)-secret$/,
];

const URL_PASSWORD = /(:\/\/[^\s/:]*:)([^\s/?#"]+)(?=@)/g;
const VALUE = String.raw`\\"(?:(?!\\").)*\\"|"(?:[^"\\]|\\.)*"|'[^']*'|[^\s&;"']+`;
/** The start of `key=value`, `key: value`, `"key":"value"` or `--key value`. */
const ASSIGNMENT = /(?<![\w./-])([\w./-]+)(\\?["']:[ \t]*|[ \t]*=[ \t]*|:[ \t]+|[ \t]+)/g;
const ENV_ENTRY = new RegExp(String.raw`(name\\?"?: ?\\?"?([\w.-]+)\\?"?,?\s*\\?"?value\\?"?: ?)(${VALUE})`, "gi");

/** A value that is compared by its plain form, so that a change is still found, and printed in its masked form. */
export class Masked {
  constructor(
    readonly plain: string,
    private readonly shown: string,
  ) {}

  toJSON(): string {
    return this.shown;
  }
}

function namesCredential(key: string): boolean {
  return (looksSecret(key) || OTHER_CREDENTIAL.test(key)) && !REFERENCES.some((pattern) => pattern.test(key));
}

/** Empty values, flags and references to environment variables give nothing away. */
function isHarmless(value: string): boolean {
  return value === SECRET || value === UNKNOWN || /^(|true|false|\$\(\w+\)|\$\{[\w.:]+\})$/.test(value);
}

/** After a mere space, only an option has a value. Any other word is part of a sentence. */
function assignsCredential(key = "", separator = ""): boolean {
  return namesCredential(key) && (separator.trim() !== "" || key.startsWith("--"));
}

function maskAssignments(text: string): string {
  const valuePattern = new RegExp(VALUE, "y");
  let [masked, end] = ["", 0];
  for (const { 0: start, 1: key, 2: separator, index } of text.matchAll(ASSIGNMENT)) {
    if (index < end || !assignsCredential(key, separator)) continue;
    valuePattern.lastIndex = index + start.length;
    const value = valuePattern.exec(text)?.[0] ?? "";
    // A word that ends in a colon is a link in a chain of errors, as in "getting credentials: exec: not found".
    if (isHarmless(value) || /^(\w+:|--.*)$/.test(value)) continue;
    masked += text.slice(end, index + start.length) + MASK;
    end = valuePattern.lastIndex;
  }
  return masked + text.slice(end);
}

export function maskUrlPasswords(text: string): string {
  return text.replace(URL_PASSWORD, `$1${MASK}`);
}

/** Masks the credentials inside free text, such as Java options, a JDBC URL or an error message. */
export function maskText(text: string): string {
  return maskAssignments(
    maskUrlPasswords(text).replace(ENV_ENTRY, (entry, start: string, name: string) =>
      namesCredential(name) ? start + MASK : entry,
    ),
  );
}

/** Returns a copy in which each value that is or contains a credential is a `Masked`. */
export function maskCredentials(value: unknown, key = ""): unknown {
  if (Array.isArray(value)) return value.map((item, index) => maskCredentials(item, optionIn(value[index - 1]) ?? key));
  if (isTree(value)) {
    const keyOf = (field: string): string => (field === "value" && typeof value.name === "string" ? value.name : field);
    return Object.fromEntries(
      Object.entries(value).map(([field, child]) => [field, maskCredentials(child, keyOf(field))]),
    );
  }
  return typeof value === "string" || typeof value === "number" ? maskScalar(value, key) : value;
}

/** Returns an argument that is an option such as `--password`, whose value is the next argument. */
function optionIn(argument: unknown): string | undefined {
  return typeof argument === "string" && /^--?[\w.-]+$/.test(argument) ? argument : undefined;
}

function maskScalar(value: string | number, key: string): unknown {
  const plain = String(value);
  // A dynamic provider's stored code is long, and is never printed.
  if (isHarmless(plain) || key === "__provider") return value;
  const shown = namesCredential(key) ? MASK : maskText(plain);
  return shown === plain ? value : new Masked(plain, shown);
}

function plainValuesIn(value: unknown): string[] {
  if (value instanceof Masked) return value.toJSON() === MASK ? [value.plain] : [];
  return typeof value === "object" && value !== null ? Object.values(value).flatMap(plainValuesIn) : [];
}

/** Masks the credentials of `source` wherever they occur in the text, because an error may quote one without its key. */
export function maskValuesOf(source: unknown, text: string): string {
  return plainValuesIn(maskCredentials(source))
    .filter(({ length }) => length >= MIN_SEARCHED_LENGTH)
    .toSorted((left, right) => right.length - left.length)
    .reduce((masked, value) => masked.replaceAll(value, MASK), text);
}
