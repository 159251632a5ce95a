import { readdirSync } from "node:fs";
import { basename } from "node:path";
import { parseScheduleSpec } from "../../../operator/api/scheduled-application/kind";
import { checkConnect } from "../../../operator/core/connect/build-connect";
import { settingsFor } from "../../support/config";
import { objectsOfExample } from "../../support/examples";
import { submit } from "./submission/support";

const WARNINGS_BY_KIND: Record<string, (object: any) => readonly unknown[]> = {
  SparkApplication: ({ metadata, spec }) => submit(spec, { metadata }).warnings,
  ScheduledSparkApplication: ({ metadata, spec }) => submit(parseScheduleSpec(spec).template, { metadata }).warnings,
  SparkConnect: ({ metadata, spec }) =>
    checkConnect({ namespace: "default", uid: "1", ...metadata }, spec, settingsFor()).warnings,
};

const files = readdirSync("examples").filter((file) => file.endsWith(".yaml"));

test.each(files)("examples/%s is accepted without a warning", (file) => {
  const objects = objectsOfExample(basename(file, ".yaml")).filter(({ apiVersion }) => apiVersion !== "v1");
  expect(objects).not.toEqual([]);
  for (const object of objects) expect(WARNINGS_BY_KIND[object.kind](object)).toEqual([]);
});
