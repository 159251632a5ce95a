import { missingFields } from "../../../components/preflight/installed-crds";
import { buildCrd } from "../../../operator/api/crd";
import { SPARK_APPLICATION } from "../../../operator/api/spark-application/kind";

const current = (): any => buildCrd(SPARK_APPLICATION).spec.versions[0].schema.openAPIV3Schema;

test("an older CRD lacks fields, and a newer one lacks none", () => {
  const older = current();
  delete older.properties.status.properties.runNumber;
  delete older.properties.spec.properties.driverIngressOptions.items.properties.servicePort;
  expect(missingFields(current(), older)).toEqual(["spec.driverIngressOptions.servicePort", "status.runNumber"]);
  expect(missingFields(older, current())).toEqual([]);
});
