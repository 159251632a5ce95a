// Schemas that accept the chart's values in the forms in which people write them.
import { z } from "zod";
import { parseSelectorText } from "../../components/preflight/kubeflow/selector-text";
import * as field from "../../operator/api/fields";

/** Helm reads YAML 1.1, which has more words for true and false. */
export const flag = z.preprocess((value) => {
  if (typeof value !== "string") return value;
  if (/^(y|yes|on)$/i.test(value)) return true;
  return /^(n|no|off)$/i.test(value) ? false : value;
}, field.flag);

/** Accepts a list or a comma-separated string, with or without the braces of `helm --set`. */
export function commaList(item: z.ZodType<string>): z.ZodType<string[]> {
  const split = (value: unknown): unknown[] => {
    if (typeof value !== "string") return [value ?? ""];
    const parts = value.replace(/^\{(.*)\}$/, "$1").split(",");
    // A stray comma must not read as "", which means every namespace.
    return parts.map((part) => part.trim()).filter((part) => part !== "" || parts.length === 1);
  };
  return z.preprocess((value) => [value].flat().flatMap(split), z.array(item));
}

export const namespaceOrAll = field.text.refine(
  (name) => name === "" || field.dnsLabel.safeParse(name).success,
  'is not a namespace: use lower-case letters, digits and inner hyphens, or "" for all',
);

export const selector = field.text
  .refine((text) => parseSelectorText(text), "is not a label selector: write one such as team=a,env in (prod,test)")
  .transform((text) => parseSelectorText(text)!);

export const secretNames = z.array(
  z.preprocess((each) => (each as { name?: unknown } | null)?.name ?? each, field.text),
);

/** Helm's own annotations are dropped, because they mean nothing to Pulumi. */
export const annotations = field.settingsMap.transform((all) =>
  Object.fromEntries(Object.entries(all).filter(([key]) => !/^(meta\.)?helm\.sh\//.test(key))),
);

export const map = z.looseObject({});
export const mapList = z.array(map);
