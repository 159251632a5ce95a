import { defaultAccountsOf } from "../../../components/preflight/config-warnings";
import { parseConfig } from "../../support/config";

test("the default service accounts to look for are those that apply, and that the stack does not create", () => {
  const applicationDefaults = {
    all: { driver: { serviceAccount: "spark-operator-spark" }, executor: { serviceAccount: "worker" } },
    namespaces: { etl: { executor: { serviceAccount: "loader" } } },
  };
  expect(defaultAccountsOf(parseConfig({ jobNamespaces: ["ads", "etl"], applicationDefaults }))).toEqual([
    { path: "applicationDefaults.all.executor.serviceAccount", namespace: "ads", name: "worker" },
    { path: "applicationDefaults.namespaces.etl.executor.serviceAccount", namespace: "etl", name: "loader" },
  ]);
});
