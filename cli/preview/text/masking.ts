// Pulumi hides only the values that were marked secret. The report is posted for others to read, so it also masks the
// plain values that look like credentials.
import { isHarmless, namesCredential, optionIn } from "../../../operator/api/credential-names";
import { maskCredentialsIn } from "../../../operator/api/credential-text";
import { isTree } from "../../../operator/api/tree";

export const SECRET = "[secret]";
export const UNKNOWN = "04da6b54-80e4-46f7-96ec-b56ff0331ba9";
export const MASK = "[masked]";

/** A shorter value would match unrelated words in an error message. */
const MIN_SEARCHED_LENGTH = 6;
/** A requirement such as `tiktoken==0.5` looks like the assignment of a token. */
const PINNED_PACKAGE = /^[\w.-]+==\d+(\.\d+)+(?=$|[ ;,])/;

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

/** Masks the credentials inside free text, such as Java options, a JDBC URL or an error message. */
export function maskText(text: string): string {
  const [pin = ""] = PINNED_PACKAGE.exec(text) ?? [];
  return pin + maskCredentialsIn(text.slice(pin.length), MASK);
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

function maskScalar(value: string | number, key: string): unknown {
  const plain = String(value);
  // A dynamic provider's stored code is long, and is never printed.
  if (isHarmless(plain) || plain === UNKNOWN || key === "__provider") return value;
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
