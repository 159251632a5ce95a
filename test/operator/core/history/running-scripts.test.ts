import { buildServer } from "../../../../operator/core/history/build-server";
import { settingsFor } from "../../../support/config";
import { onS3, serverOf } from "./servers";

const SPEC = onS3({ inline: { bucket: "b" } });

function templateOf(spec: object, running?: any, stack = {}): any {
  const options = { ...settingsFor(stack), running: new Map([["h-default", running]]) };
  return (buildServer(serverOf(spec) as any, options).objects.find(({ kind }) => kind === "Deployment") as any).spec
    .template;
}

/** The first release's scripts began after the command that names the user. */
const released = templateOf(SPEC);
for (const { args } of [...released.spec.initContainers, ...released.spec.containers])
  args[2] = args[2].split("\nfi\n")[1];

test("a running server keeps its scripts, whichever release wrote them", () => {
  expect(templateOf(SPEC)).not.toEqual(released);
  for (const running of [released, templateOf(SPEC)]) expect(templateOf(SPEC, running)).toEqual(running);
});

test.each([
  [{ ...SPEC, image: { repository: "bitnami/spark" } }, {}],
  [onS3({ inline: { bucket: "other" } }), {}],
  [SPEC, { common: { assignedUserIds: true } }],
])("it gets the new scripts with %j in the stack %j", (spec, stack) =>
  expect(templateOf(spec, released, stack)).toEqual(templateOf(spec, undefined, stack)),
);
