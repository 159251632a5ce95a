import { applyExample, deleteExample, printed } from "../../support/examples";

afterEach(() => deleteExample("sql"));

test("the SQL example runs each statement of its file, with a variable from its arguments", async () => {
  const job = await applyExample("sql");
  const { executorState } = await job.reaches("COMPLETED");
  expect(await printed(job, "total\t")).toEqual(["north\t42", "west\t20"]);
  expect(Object.keys(executorState!)).toHaveLength(1);
});

test("a statement that fails makes the job fail", async () => {
  const job = await applyExample("sql", (spec) => {
    spec.arguments = ["-f", "/job/report.sql", "--define", "minimum=no_such_column"];
    // The statement fails before any task, so the job needs no executor.
    delete spec.executor.instances;
    spec.dynamicAllocation = { enabled: true };
  });
  expect(await job.reaches("FAILED")).toMatchObject({
    failureCause: "Program",
    applicationState: { errorMessage: expect.stringMatching(/^\[UNRESOLVED_COLUMN.*no_such_column/) },
  });
});
