// Follows docs/tables.md with real Spark. The recipe for Iceberg is in iceberg.full.test.ts.
import { VOLUME_CLAIM } from "../../../operator/api/kinds";
import { sandboxClient } from "../../support/cluster";
import { READ, recipe, runSql, WRITE } from "../../support/tables";
import { useTrialOperator } from "../../support/trial-operator";

const operator = useTrialOperator();

test("with the recipe for a volume, a job reads the rows that an earlier job wrote", async () => {
  const [{ metadata, spec }, config] = recipe("On a volume");
  await (
    await sandboxClient()
  ).create(VOLUME_CLAIM, { metadata: { ...metadata, namespace: operator.namespace }, spec });
  await operator.restart({ applicationDefaults: config["spark-operator:applicationDefaults"] });
  expect(await runSql(operator, WRITE)).toMatchObject({ code: 0 });
  expect(await runSql(operator, READ)).toMatchObject({ code: 0, stdout: expect.stringContaining("sum 6 of 3") });
}, 600_000);
