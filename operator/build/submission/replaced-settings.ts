import type { V1Container } from "@kubernetes/client-node";
import { parseQuantity } from "../../api/kubernetes-syntax";
import type { Role } from "../../api/spark-application/role";
import type { Context } from "./context";
import type { Resources } from "./resources";

/** Spark sets the image and the resources of its container whatever a template says, if only to its defaults. */
export function warnOfReplacedSettings(
  context: Context,
  role: Role,
  template: V1Container,
  resources: Resources,
): void {
  const { application, conf, findings } = context;
  const warn = (setting: string, value: string, fields: string): void =>
    findings.warn(`spec.${role}.template`, undefined, `has its ${setting} overridden by ${value}: use ${fields}`);
  const compare = (setting: "image" | "imagePullPolicy", value: string | undefined): void => {
    if (template[setting] && template[setting] !== value) warn(setting, String(value), `spec.${setting}`);
  };
  compare("image", conf.get(`spark.kubernetes.${role}.container.image`));
  compare("imagePullPolicy", conf.get("spark.kubernetes.container.image.pullPolicy") ?? "IfNotPresent");

  const fields: Record<string, string> = {
    "requests.cpu": "cores or coreRequest",
    "limits.cpu": "coreLimit",
    "requests.memory": "memory and memoryOverhead",
    "limits.memory": application.spec[role].memoryLimit ? "" : "memoryLimit",
  };
  for (const kind of ["requests", "limits"] as const) {
    for (const [name, value] of Object.entries(resources[kind])) {
      const typed = template.resources?.[kind]?.[name];
      const field = fields[`${kind}.${name}`];
      if (typed && field && parseQuantity(String(typed)) !== parseQuantity(value)) {
        warn(`resources.${kind}.${name}`, value, `the role's ${field}`);
      }
    }
  }
}
