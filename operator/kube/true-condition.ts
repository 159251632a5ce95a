/** The condition of a type, if it holds. */
export function trueCondition<Condition extends { type: string; status: string }>(
  status: { conditions?: Condition[] } | undefined,
  type: string,
): Condition | undefined {
  return status?.conditions?.find((each) => each.type === type && each.status === "True");
}
