import { z } from "zod";
import { labelMap, labelValue, oneOf, text } from "./fields";
import { isLabelKey } from "./kubernetes-syntax";

const labelKey = text.refine(isLabelKey, "is not a label key");

const requirementSchema = z
  .strictObject({
    key: labelKey,
    operator: oneOf("In", "NotIn", "Exists", "DoesNotExist"),
    values: z.array(labelValue).optional(),
  })
  .refine(
    ({ operator, values = [] }) => operator.endsWith("In") === values.length > 0,
    "must have values with In and NotIn, and none with Exists and DoesNotExist",
  );

export const labelSelectorSchema = z
  .strictObject({ matchLabels: labelMap, matchExpressions: z.array(requirementSchema) })
  .partial();

export type LabelSelector = z.output<typeof labelSelectorSchema>;

export function matchesSelector(selector: LabelSelector, labels: Record<string, string> = {}): boolean {
  const { matchLabels = {}, matchExpressions = [] } = selector;
  return (
    Object.entries(matchLabels).every(([key, value]) => labels[key] === value) &&
    matchExpressions.every(({ key, operator, values }) => {
      const isPresent = values?.length ? values.includes(labels[key]!) : Object.hasOwn(labels, key);
      return isPresent === (operator === "In" || operator === "Exists");
    })
  );
}

/** Returns a selector that requires all of these labels, in the format of the API's `labelSelector` parameter. */
export function selectorText(labels: Record<string, string>): string {
  return Object.entries(labels)
    .map((label) => label.join("="))
    .join(",");
}
