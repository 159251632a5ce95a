import { withUiPolicy } from "../../../../operator/core/routes/application-routes";
import { settingsFor } from "../../../support/config";

const url: any = { href: "http://spark.example/etl/pi" };
const enforcedAnnotations = { "example.com/auth": "on" };
const login = { issuer: "https://id.example", clientId: "spark", secretName: "login", uiDomain: "ui.example.com" };

test.each<[string, object, object, any, string]>([
  ["is not published", {}, {}, undefined, "true"],
  ["has an open route", {}, {}, url, "false"],
  ["has an open route, and the stack wants the links", { ui: { killEnabled: true } }, {}, url, "true"],
  ["has a route with something enforced", { ui: { enforcedAnnotations } }, {}, url, "true"],
  ["is not published, and the stack wants no links", { ui: { killEnabled: false } }, {}, undefined, "false"],
  ["has a NodePort", {}, { sparkUIOptions: { serviceType: "NodePort" } }, undefined, "false"],
  ["is in a portal with no login", { portal: { url: "spark.example.com", login: "none" } }, {}, undefined, "false"],
  ["is in a portal with a login", { portal: { url: "https://spark.example.com", login } }, {}, undefined, "true"],
])("a job asks for kill links, and its UI %s", (_, config, spec, route, expected) => {
  const asking: any = { ...spec, sparkConf: { "spark.ui.killEnabled": "true" } };
  expect(withUiPolicy(asking, settingsFor(config).ui, route).sparkConf).toEqual({ "spark.ui.killEnabled": expected });
});
