import { checkApplication } from "../../../../operator/core/application/check";
import { checkQuota } from "../../../../operator/core/application/quota";
import { example } from "../../../support/applications";
import { settingsFor } from "../../../support/config";

const sidecars = [{ name: "side", image: "side", resources: { limits: { cpu: "100m" } } }];
const three = {
  driver: { memory: "1g", coreLimit: "2" },
  executor: { instances: 3, memory: "4g", coreRequest: "500m", sidecars },
};

test.each<[object, string, string, string]>([
  [three, "cpu", "2800m", "2799m"],
  [three, "limits.cpu", "2300m", "2299m"],
  [three, "pods", "4", "3"],
  [three, "requests.memory", "18635Mi", "18634Mi"],
  [{ ...three, type: "Scala", mainApplicationFile: "local:///a.jar" }, "limits.memory", "14923Mi", "14922Mi"],
  [{ driver: { memory: "1g" }, executor: { memory: "1g", memoryLimit: "2g" } }, "limits.memory", "3481Mi", "3480Mi"],
  [{ executor: {}, dynamicAllocation: { enabled: true, minExecutors: 5 } }, "count/pods", "6", "5"],
])("%#: %j needs of %s exactly %s", (spec, resource, enough, tooLittle) => {
  const { submission } = checkApplication(
    { name: "pi", namespace: "jobs" },
    { ...example("pi").spec, ...spec },
    settingsFor(),
  );
  const check =
    (hard: string, rest = {}, used = "0") =>
    () =>
      checkQuota(submission, [
        {
          metadata: { name: "q" },
          spec: { hard: { [resource]: hard }, ...rest },
          status: { used: { [resource]: used } },
        } as any,
      ]);
  expect(check(enough)).not.toThrow();
  expect(check(tooLittle)).toThrow(`of ${resource}, but the ResourceQuota q allows ${tooLittle}`);
  expect(check(enough, {}, "1")).toThrow("of which 1 is used");
  expect(check(tooLittle, { scopes: ["BestEffort"] })).not.toThrow();
});
