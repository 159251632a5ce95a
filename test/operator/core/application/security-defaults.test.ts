import { checkApplication } from "../../../../operator/core/application/check";
import { settingsFor } from "../../../support/config";

const UNPRIVILEGED = { allowPrivilegeEscalation: false, capabilities: { drop: ["ALL"] } };
const POD = { runAsNonRoot: true, seccompProfile: { type: "RuntimeDefault" } };

/** The driver's pod and the executors' template, for a job that gives both roles the same fields. */
function podsOf(role: object, defaults: object = { restricted: true }, common = {}): any[] {
  const spec = { image: "spark", mainApplicationFile: "local:///a.py", driver: role, executor: role };
  const settings = settingsFor({ common, applicationDefaults: { all: defaults } });
  const { pod, executors } = checkApplication({ name: "a", namespace: "default" }, spec, settings).submission;
  return [pod.spec, executors.template.spec];
}

test.each([
  [{}, { ...POD, runAsUser: 185 }],
  [{ assignedUserIds: true }, POD],
])("restricted, with the common settings %j", (common, context) => {
  for (const pod of podsOf({}, undefined, common))
    expect([pod.securityContext, pod.containers[0].securityContext]).toEqual([context, UNPRIVILEGED]);
});

const own = { pod: { runAsUser: 7 }, container: { readOnlyRootFilesystem: true } };

test.each([
  { podSecurityContext: own.pod, securityContext: own.container },
  { template: { spec: { securityContext: own.pod, containers: [{ securityContext: own.container }] } } },
])("a job's own contexts are merged over restricted: %j", (role) => {
  for (const pod of podsOf(role)) {
    expect(pod.securityContext).toEqual({ ...POD, ...own.pod });
    expect(pod.containers[0].securityContext).toEqual({ ...UNPRIVILEGED, ...own.container });
  }
});

test("restricted reaches a job's other containers, and does not contradict root or a privileged one", () => {
  const privileged = { name: "b", image: "b", securityContext: { privileged: true } };
  const role = {
    podSecurityContext: { runAsUser: 0 },
    sidecars: [{ name: "a", image: "a" }],
    initContainers: [privileged],
  };
  for (const pod of podsOf(role)) {
    expect(pod.containers.map((each: any) => each.securityContext)).toEqual([UNPRIVILEGED, UNPRIVILEGED]);
    expect([pod.securityContext.runAsNonRoot, pod.initContainers]).toEqual([false, [privileged]]);
  }
});

test("a role's default securityContext is merged under the job's, in that role alone", () => {
  const defaults = { driver: { securityContext: { runAsUser: 1, runAsGroup: 1 } } };
  const pods = podsOf({ securityContext: { runAsUser: 2 } }, defaults);
  expect(pods.map((pod) => pod.containers[0].securityContext)).toEqual([
    { runAsUser: 2, runAsGroup: 1 },
    { runAsUser: 2 },
  ]);
  expect(pods.map((pod) => pod.securityContext)).toEqual([undefined, undefined]);
});
