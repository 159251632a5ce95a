/** Shorter text, such as `yes` or a line `done`, would be found all over a log. */
const SHORTEST_HIDDEN = { value: 4, line: 8 };
const HIDDEN = "[secret]";

/** Hides each of the values wherever it stands, and each line of one that has several. */
export function withoutValues(text: string, secrets: readonly string[]): string {
  const values = secrets.map((value) => value.trim()).filter(({ length }) => length >= SHORTEST_HIDDEN.value);
  const lines = values
    .flatMap((value) => value.split(/\s*\n\s*/))
    .filter(({ length }) => length >= SHORTEST_HIDDEN.line);
  return [...values, ...lines]
    .sort((left, right) => right.length - left.length)
    .reduce((rest, secret) => rest.replaceAll(secret, HIDDEN), text);
}

/** Hides what looks like a credential, wherever it came from: in a URL, a header, or after a telling name. */
export function withoutCredentials(text: string): string {
  return text
    .replace(/(:\/\/[^\s/:@]{1,256}:)[^\s@]{1,256}@/g, `$1${HIDDEN}@`)
    .replace(/\b(Bearer|Basic) [\w.~+/=-]{16,}/g, `$1 ${HIDDEN}`)
    .replace(
      /((?:secret|password|passwd|pwd|token|signature|\bsig|credential|(?:access|account|api|secret)[._-]?key)["']?(?: ?= ?|["']: ?))("[^"]*"|'[^']*'|[^\s&;,]+)/gi,
      `$1${HIDDEN}`,
    );
}
