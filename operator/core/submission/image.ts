import type { V1Container } from "@kubernetes/client-node";
import type { Role } from "../../api/spark-application/role";
import type { Context } from "./context";

const PLACEHOLDER = "{{SPARK_VERSION}}";
const PULL_POLICIES = ["Always", "IfNotPresent", "Never"];

/** Returns the image and the pull policy that Spark gives a role's container. */
export function resolveImage(
  { application: { spec }, conf }: Context,
  role: Role,
): Pick<V1Container, "image" | "imagePullPolicy"> {
  const key = `spark.kubernetes.${role}.container.image`;
  const image = conf.get(key);
  if (image?.includes(PLACEHOLDER) && !spec.sparkVersion)
    conf.refuse(key, `contains ${PLACEHOLDER}: set spec.sparkVersion`);
  return {
    image: image?.replaceAll(PLACEHOLDER, spec.sparkVersion?.replace(/^v/, "") ?? ""),
    imagePullPolicy: conf.oneOf("spark.kubernetes.container.image.pullPolicy", PULL_POLICIES) ?? "IfNotPresent",
  };
}
