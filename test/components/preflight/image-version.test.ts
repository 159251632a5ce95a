import { imageVersionWarnings } from "../../../components/preflight/image-version";
import { parseConfig } from "../../support/config";

test.each([
  ["apache/spark:3.5.7", "4.1.2", true],
  ["registry:5000/pyspark:v3.5.7-java17@sha256:ab", "4", true],
  ["etl:1.0-spark4.0.1", "4.1.2", true],
  ["apache/spark:4.1.2-r", "4.1.0", false],
  ["apache/spark:4.1.2", "4", false],
  ["apache/spark:3.5.7", undefined, false],
  ["spark/etl:3.2.1", "4.1.2", false],
])("the default image %s with the version %s gets a warning: %s", (image, sparkVersion, isWarned) =>
  expect(imageVersionWarnings(parseConfig({ applicationDefaults: { all: { image, sparkVersion } } }))).toHaveLength(
    Number(isWarned),
  ),
);

test("a team's image is compared with the version that it inherits", () => {
  const config = parseConfig({
    applicationDefaults: { all: { image: "spark:4.1.2", sparkVersion: "4.1.2" } },
    teams: { etl: { applicationDefaults: { image: "spark:3.5.7" } }, ads: { podSecurity: "restricted" } },
  });
  expect(imageVersionWarnings(config)).toEqual([
    expect.stringMatching(/teams.etl.applicationDefaults.sparkVersion: "4.1.2" .* set it to 3.5.7$/),
  ]);
});
