import { changesOf } from "../../../cli/preview/plan/changes";

const ROLLOUT = "pulumi-nodejs:dynamic/spark-operator:Rollout";
const rollout = (name: string) => ({ type: ROLLOUT, inputs: { namespace: "home", name } });
const deployment = (name: string) => ({
  type: "kubernetes:apps/v1:Deployment",
  inputs: { metadata: { namespace: "home", name } },
});

test("a Rollout is reported only if its Deployment is not", () => {
  const steps = [deployment("operator"), rollout("operator"), rollout("portal")].map((resource, index) => {
    const state = { ...resource, urn: String(index), custom: true };
    return { op: "update", urn: state.urn, oldState: state, newState: state };
  });
  expect(changesOf({ stored: [], steps, unchanged: 0 })).toMatchObject([
    { kind: "Deployment", name: "home/operator" },
    { kind: "Rollout", name: "home/portal" },
  ]);
});
