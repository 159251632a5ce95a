// The API server's rules for names, labels and quantities. We check them early, because the API server would reject an
// executor pod only once the driver is running, and would not name the spec field or Spark property at fault.

export const BAD_LABEL_VALUE = "is not a label value: use at most 63 letters, digits and inner -, _ or .";
export const BAD_CPU_QUANTITY = "is not a CPU quantity: write cores, such as 1 or 0.5, or millicores, such as 500m";

const DNS_LABEL = /^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/;
const LABEL_VALUE = /^[A-Za-z0-9]([-\w.]{0,61}[A-Za-z0-9])?$/;

export const isDnsLabel = (text: string): boolean => DNS_LABEL.test(text);

export const isObjectName = (text: string): boolean =>
  text.length <= 253 && text.split(".").every((part) => /^[a-z0-9]([-a-z0-9]*[a-z0-9])?$/.test(part));

export const isLabelValue = (text: string): boolean => text === "" || LABEL_VALUE.test(text);

export function isLabelKey(text: string): boolean {
  const slash = text.indexOf("/");
  return LABEL_VALUE.test(text.slice(slash + 1)) && (slash < 0 || isObjectName(text.slice(0, slash)));
}

export const isPortName = (text: string): boolean =>
  text.length <= 15 && /^[a-z0-9]+(-[a-z0-9]+)*$/.test(text) && /[a-z]/.test(text);

export const isCpuQuantity = (text: string): boolean => /^(\d+(\.\d+)?|\.\d+)m?$/.test(text);

/** Returns the value of a quantity such as 500m or 2Gi, or undefined if the text is not a quantity. */
export function parseQuantity(text: string): number | undefined {
  const match = /^\+?((?:\d+(?:\.\d*)?|\.\d+))(?:([KMGTPE])i|([numkMGTPE])|([eE][-+]?\d+))?$/.exec(text);
  if (!match) return undefined;
  const [, amount, binary, decimal, exponent = ""] = match;
  if (binary) return Number(amount) * 1024 ** ("KMGTPE".indexOf(binary) + 1);
  return Number(amount + (decimal ? `e${3 * ("num kMGTPE".indexOf(decimal) - 3)}` : exponent));
}

/** Escapes `$`, because Kubernetes would expand `$(NAME)` in a container's arguments and environment variables. */
export function escapeVariableReferences(text: string): string {
  return text.replaceAll("$", () => "$$");
}
