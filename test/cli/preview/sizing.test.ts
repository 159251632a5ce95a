import { buildReport, exitCodeOf } from "../../../cli/preview/report";
import { sizingLines, workloadsOf } from "../../../cli/preview/sizing";
import { settingsFor } from "../../support/config";
import { measuredRuns } from "../../support/runs";

const large = { memory: "8g", instances: 4 };
const settings = {
  urn: "settings",
  type: "kubernetes:core/v1:ConfigMap",
  inputs: {
    data: {
      "settings.json": JSON.stringify(
        settingsFor({ rates: { coreHour: 0.04, memoryGiBHour: "0.005", currency: "EUR" } }),
      ),
    },
  },
};
const schedule = (executor: object) => ({
  urn: "nightly",
  type: "kubernetes:sparkoperator.k8s.io/v1beta2:ScheduledSparkApplication",
  inputs: {
    metadata: { namespace: "etl", name: "nightly" },
    spec: { template: { mainApplicationFile: "local:///a.py", executor } },
  },
});

function linesFor(proposed?: object, runs = measuredRuns(3, large)) {
  const steps = proposed ? [{ op: "update", urn: "nightly", newState: schedule(proposed) }] : [];
  return workloadsOf({ stored: [settings, schedule(large)], steps, unchanged: 0 }).flatMap((job) =>
    sizingLines(job, runs),
  );
}

test("advice shows in a report that has no changes, and leaves its exit code alone", () => {
  const results = [{ stack: "prod", changes: [], impacts: [], unchanged: 3, sizing: linesFor() }];
  expect(buildReport(results)).toContain("**Sizing**\n\n- `etl/nightly`: executor.memory 8g → 4g");
  expect(exitCodeOf(results)).toBe(0);
});

test("a change of size gets its cost, and a warning if it goes below the peak", () => {
  expect(linesFor({ ...large, memory: "4g" })).toEqual([
    "`etl/nightly`: requests change from 5 cores and 46.2 GiB to 5 cores and 23.8 GiB. A run as long as the last (3600 s) would cost 0.319 EUR instead of 0.431.",
  ]);
  expect(linesFor({ ...large, memory: "2g" })[0]).toBe(
    "**Warning:** `etl/nightly`: executor.memory 2g is below the measured peak of 2.9g.",
  );
});

test("without records there is neither advice nor a cost", () =>
  expect([linesFor(undefined, []), linesFor({ ...large, instances: 1 }, [])]).toEqual([
    [],
    [expect.stringMatching(/to 2 cores and 12.6 GiB.$/)],
  ]));
