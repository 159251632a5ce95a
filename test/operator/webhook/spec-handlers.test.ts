import { SPARK_APPLICATION } from "../../../operator/api/spark-application/kind";
import { probeApplication } from "../../../operator/core/health";
import { specHandlers } from "../../../operator/webhook/spec-handlers";

test("only a dry run of the probe goes without validation", async () => {
  const install: any = { groupPrefix: "a" };
  const rules = { parse: () => ({}), check: () => Promise.reject(new Error("checked")) };
  const validate = specHandlers(SPARK_APPLICATION, install, rules)["/validate/sparkapplications"]!;
  const probe: any = probeApplication(install, "n");
  const send = (object: any, dryRun: boolean) => validate({ uid: "u", namespace: "n", object, dryRun });
  expect(await send(probe, true)).toEqual({});
  await expect(send(probe, false)).rejects.toThrow("checked");
  await expect(send({ ...probe, metadata: {} }, true)).rejects.toThrow("checked");
});
