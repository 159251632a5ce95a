import { run } from "../../support/cluster";

const harness = (...args: string[]) =>
  run("node", ["-r", "ts-node/register", "test/faults/main.ts", "--quick", ...args]);

test.concurrent("no job is lost or doubled by kills at each write, failed writes and broken watches", async () => {
  const { code, output } = await harness("--faults=60");
  expect({ code, output }).toEqual({
    code: 0,
    output: expect.stringMatching(/killed after[^]*killed before[^]*no violation/),
  });
});

test.concurrent("the harness catches an operator that does not wait for the last attempt's pods", async () => {
  const { code, output } = await harness("--faults=1000", "--plant=no-wait");
  expect({ code, output }).toEqual({ code: 1, output: expect.stringMatching(/VIOLATION: attempts of \S+ overlap/) });
});
