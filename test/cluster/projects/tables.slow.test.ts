// Follows docs/tables.md with real Spark. The recipes are in tables.full.test.ts and iceberg.full.test.ts.
import { READ, runSql, WRITE } from "../../support/tables";
import { useTrialOperator } from "../../support/trial-operator";

const operator = useTrialOperator();

test("without a warehouse, the write fails and says what to set", async () => {
  const { code, stderr } = await runSql(operator, `${WRITE} ${READ}`);
  expect({ code, end: stderr.trim().split("\n").at(-1) }).toEqual({
    code: 1,
    end: expect.stringMatching(/spark\.sql\.warehouse\.dir.*applicationDefaults/),
  });
});
