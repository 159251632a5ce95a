import { run } from "../../support/cluster";

const harness = (...args: string[]) =>
  run("node", ["-r", "ts-node/register", "test/faults/main.ts", "--quick", ...args]);

test.concurrent("no run is lost, doubled or misreported through kills, failed writes, edits and restores", async () => {
  const { code, output } = await harness("--faults=120");
  expect({ code, output }).toEqual({ code: 0, output: expect.stringContaining("no violation") });
  for (const fault of [
    "killed before a write",
    "killed after a write",
    "suspended at a write, with status writes denied",
    "edited at a write, with the operator down",
    "edited in a burst",
    "replaced while the watch is broken",
    "deleted just before a graceful restart",
    "ScheduledSparkApplication restored",
  ])
    expect(output).toContain(fault);
});

test.concurrent("the harness catches an operator that does not wait for the last attempt's pods", async () => {
  const { code, output } = await harness("--only=random", "--faults=1000", "--plant=no-wait");
  expect({ code, output }).toEqual({ code: 1, output: expect.stringMatching(/VIOLATION: attempts of \S+ overlap/) });
});
