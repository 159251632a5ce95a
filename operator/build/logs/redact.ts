/** The minimum lengths to redact. Shorter text, such as `yes` or a line `done`, would match all over a log. */
const MIN_REDACTED_LENGTH = { value: 4, line: 8 };
const REDACTED = "[secret]";

/** Redacts every occurrence of each secret value, and of each line of a multi-line value. */
export function redactValues(text: string, secrets: readonly string[]): string {
  const values = secrets.map((value) => value.trim()).filter(({ length }) => length >= MIN_REDACTED_LENGTH.value);
  const lines = values
    .flatMap((value) => value.split(/\s*\n\s*/))
    .filter(({ length }) => length >= MIN_REDACTED_LENGTH.line);
  return [...values, ...lines]
    .sort((left, right) => right.length - left.length)
    .reduce((rest, secret) => rest.replaceAll(secret, REDACTED), text);
}

/** Redacts anything that looks like a credential: in a URL, in a header, or after a name such as `password`. */
export function redactCredentials(text: string): string {
  return text
    .replace(/(:\/\/[^\s/:@]{1,256}:)[^\s@]{1,256}@/g, `$1${REDACTED}@`)
    .replace(/\b(Bearer|Basic) [\w.~+/=-]{16,}/g, `$1 ${REDACTED}`)
    .replace(
      /((?:secret|password|passwd|pwd|token|signature|\bsig|credential|(?:access|account|api|secret)[._-]?key)["']?(?: ?= ?|["']: ?))("[^"]*"|'[^']*'|[^\s&;,]+)/gi,
      `$1${REDACTED}`,
    );
}
