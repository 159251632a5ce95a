// COUNT plain ConfigMaps in NAMESPACE, and nothing else.
import * as k8s from "@pulumi/kubernetes";

const provider = new k8s.Provider("plain", { context: "sandbox" });
for (let index = 0; index < Number(process.env.COUNT); index++) {
  const name = `plain-${index}`;
  const metadata = { name, namespace: process.env.NAMESPACE };
  new k8s.core.v1.ConfigMap(name, { metadata, data: { name } }, { provider });
}
