import { buildServer } from "../../../../operator/core/history/build-server";
import { parseServerSpec } from "../../../../operator/core/history/check";
import { parseProperties } from "../../../../operator/api/java-properties";
import { settingsFor } from "../../../support/config";

export const serverOf = (spec: any) => ({
  metadata: { name: "h", namespace: "jobs" },
  spec: parseServerSpec({ sparkHistory: {}, ...spec }),
});

/** A built server, with accessors for its parts. */
export function built(spec: any, stack: object = {}) {
  const result = buildServer(serverOf(spec), settingsFor(stack));
  const all = (kind: string): any[] => result.objects.filter((object) => object.kind === kind);
  const one = (kind: string, group = "default") => all(kind).find(({ metadata }) => metadata.name === `h-${group}`);
  const pod = (group?: string) => one("Deployment", group).spec.template.spec;
  const file = (name: string, group?: string) =>
    Object.fromEntries(parseProperties(one("ConfigMap", group).data[name]));
  return {
    ...result,
    all,
    one,
    pod,
    container: (group?: string) => pod(group).containers[0],
    env: (group?: string) =>
      Object.fromEntries(
        pod(group).containers[0].env.map((each: any) => [each.name, each.value ?? each.valueFrom.secretKeyRef]),
      ),
    conf: (group?: string) => file("spark-defaults.conf", group),
    log4j: () => file("log4j2.properties"),
  };
}

export const withConfig = (config: object, rest: object = {}) => built({ sparkHistory: { config }, ...rest });

export const onS3 = (s3Bucket: object, eventLog: object = {}) => ({
  clusterConfig: { s3Bucket },
  sparkHistory: { config: { eventLog: { mountMode: "s3", dir: "/logs", ...eventLog } } },
});
