import fc from "fast-check";
import { readFileSync } from "node:fs";
import { stringify } from "yaml";
import { generatedFiles } from "../../../dev/reference/generated";
import { buildCrd } from "../../../operator/api/crd";
import { SPARK_HISTORY_SERVER } from "../../../operator/api/history-server/kind";
import { ADMITTED_KINDS } from "../../../operator/api/install/served-kinds";
import { InvalidInput, orInvalid } from "../../../operator/api/invalid-input";
import { SCHEDULED_APPLICATION } from "../../../operator/api/scheduled-application/kind";
import { SPARK_APPLICATION } from "../../../operator/api/spark-application/kind";
import { parseSpec } from "../../../operator/api/spark-application/parse";
import { SPARK_CONNECT } from "../../../operator/api/spark-connect/kind";
import { checkApplication } from "../../../operator/core/application/check";
import { example } from "../../support/applications";
import { settingsFor } from "../../support/config";
import { describeWithSamples, sampleDocuments } from "../../support/samples";

const schemaOf = (crd: any) => crd.spec.versions[0].schema.openAPIV3Schema;

/** Each way in which our schema would drop or refuse what theirs takes. */
function narrowings(theirs: any, ours: any, path: string): string[] {
  if (!ours) return [`${path} is missing`];
  if (ours["x-kubernetes-preserve-unknown-fields"] || ours["x-kubernetes-int-or-string"]) return [];
  if (ours.type !== theirs.type) return [`${path} is ${ours.type}`];
  return [
    ...(ours.required ?? [])
      .filter((name: string) => !theirs.required?.includes(name))
      .map((name: string) => `${path}.${name} is required`),
    ...(theirs.enum ?? [])
      .filter((value: string) => ours.enum?.includes(value) === false)
      .map((value: string) => `${path} lacks ${value}`),
    ...Object.entries(theirs.properties ?? {}).flatMap(([name, field]) =>
      narrowings(field, ours.properties?.[name], `${path}.${name}`),
    ),
    ...(theirs.items ? narrowings(theirs.items, ours.items, `${path}[]`) : []),
    ...(theirs.additionalProperties
      ? narrowings(theirs.additionalProperties, ours.additionalProperties, `${path}.*`)
      : []),
  ];
}

test.each(ADMITTED_KINDS)("the CRD of $kind is under 100 KB", (kind) =>
  expect(stringify(buildCrd(kind)).length).toBeLessThan(100_000),
);

describeWithSamples("every field of the CRDs that ours replace is accepted", () => {
  test.each([
    [
      SPARK_APPLICATION.kind,
      SPARK_APPLICATION,
      "kubeflow/crds/sparkoperator.k8s.io_sparkapplications.yaml",
      ["spec", "status"],
    ],
    [
      SCHEDULED_APPLICATION.kind,
      SCHEDULED_APPLICATION,
      "kubeflow/crds/sparkoperator.k8s.io_scheduledsparkapplications.yaml",
      ["spec", "status"],
    ],
    [SPARK_CONNECT.kind, SPARK_CONNECT, "kubeflow/crds/sparkoperator.k8s.io_sparkconnects.yaml", ["spec", "status"]],
    [SPARK_HISTORY_SERVER.kind, SPARK_HISTORY_SERVER, "history-server/crd.yaml", ["spec"]],
  ])("%s", (_, kind, file, parts) => {
    const [theirs, ours]: any[] = [sampleDocuments(file)[0], buildCrd(kind)];
    expect(
      parts.flatMap((part) => narrowings(schemaOf(theirs).properties[part], schemaOf(ours).properties[part], part)),
    ).toEqual([]);
    expect(ours.spec.names).toMatchObject(theirs.spec.names);
    const columns = ({ spec }: any) =>
      spec.versions[0].additionalPrinterColumns?.map(({ name }: any) => name.toLowerCase());
    expect(columns(ours)).toEqual(expect.arrayContaining(columns(theirs)));
  });
});

test.each(Object.entries(generatedFiles()))("%s is current (run `npm run docs`)", (path, text) =>
  expect(readFileSync(path, "utf8")).toBe(text),
);

test("embedded types are taken as people and Go clients write them", () => {
  const driver = {
    env: [{ name: "N", value: 1 }],
    securityContext: { runAsUser: "185" },
    template: { spec: { containers: null } },
  };
  expect(parseSpec({ ...example("pi").spec, driver }).driver).toMatchObject({
    env: [{ name: "N", value: "1" }],
    securityContext: { runAsUser: 185 },
    template: { spec: {} },
  });
});

test("no shape of an embedded type makes the check fail in any other way than by refusing it", async () => {
  const keys = [
    "name",
    "value",
    "metadata",
    "spec",
    "labels",
    "containers",
    "initContainers",
    "volumes",
    "env",
    "ports",
    "resources",
    "limits",
    "requests",
  ];
  const more = [
    "volumeMounts",
    "mountPath",
    "containerPort",
    "emptyDir",
    "securityContext",
    "tolerations",
    "hostAliases",
    "valueFrom",
    "args",
    "affinity",
  ];
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 5 },
      fc.constantFrom<any>("a", 1, null, true),
      tie("map"),
      fc.array(tie("map"), { maxLength: 2 }),
    ),
    map: fc
      .dictionary(fc.constantFrom(...keys, ...more), tie("value"), { maxKeys: 3 })
      .map((map) => ({ name: "a", ...map })),
  }));
  const role = fc.dictionary(
    fc.constantFrom(
      "template",
      "sidecars",
      "initContainers",
      "env",
      "volumeMounts",
      "affinity",
      "securityContext",
      "tolerations",
    ),
    value,
    { maxKeys: 1 },
  );
  const settings = settingsFor();
  const property = fc.property(role, fc.constantFrom("driver", "executor"), (fields, name) => {
    const result = orInvalid(() =>
      checkApplication({ name: "pi", namespace: "jobs" }, { ...example("pi").spec, [name]: fields }, settings),
    );
    expect(result instanceof InvalidInput || "submission" in result).toBe(true);
  });
  await fc.assert(property, { seed: 7, numRuns: 1500 });
});
