import { changesOf } from "../../../cli/preview/plan/changes";

const roleWith = (...verbs: string[]) => ({
  objects: {
    "Role/etl/spark": {
      kind: "Role",
      metadata: { name: "spark", namespace: "etl" },
      rules: [{ apiGroups: [""], resources: ["pods"], verbs }],
    },
  },
});
const [declared, edited] = [roleWith("get"), roleWith("get", "delete")];

function changes(inputs: Record<"stored" | "live" | "proposed", typeof declared>) {
  const guard = { urn: "guard", type: "pulumi-nodejs:dynamic/spark-operator:DriftGuard", custom: true };
  const [oldState, newState] = [inputs.live, inputs.proposed].map((each) => ({ ...guard, inputs: each }));
  return changesOf({
    stored: [{ ...guard, inputs: inputs.stored, outputs: declared }],
    steps: [{ op: "update", urn: guard.urn, oldState, newState, diffReasons: ["objects"] }],
    unchanged: 0,
  });
}

test.each([
  ["the last `up`", declared],
  ["a refresh", edited],
])("an edit is drift of the object itself, in the state that %s stored", (_, stored) =>
  expect(changes({ stored, live: edited, proposed: declared })).toMatchObject([
    { kind: "Role", name: "etl/spark", proposed: [], drift: [{ path: ["rules", "delete pods"], after: true }] },
  ]),
);

test("a guard does not repeat the proposed changes of its objects", () =>
  expect(changes({ stored: declared, live: declared, proposed: edited })).toEqual([]));
