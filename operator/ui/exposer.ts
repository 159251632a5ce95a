import type { V1Service } from "@kubernetes/client-node";
import { SERVICE, type Kind, type StoredMeta } from "../api/kinds";
import { LABELS } from "../api/labels";
import type { StoredApplication } from "../api/spark-application/kind";
import type { DriverInfo } from "../api/spark-application/status";
import { messageOf } from "../kubernetes/api-error";
import { leanMeta, type Runtime } from "../runtime/cache";
import { keyOf } from "../runtime/keys";
import { OwnedObjects } from "../runtime/owned-objects";
import type { OperatorSettings } from "../settings";
import { buildPortService, uiPortOf } from "./services";

export interface ExposerOptions {
  readonly ui: OperatorSettings["ui"];
  readonly namespaces?: readonly string[];
  readonly onChange: (applicationKey: string) => void;
}

export interface Exposure {
  readonly driverInfo: DriverInfo;
  /** Empty when all is in place. */
  readonly problem: string;
}

/** Keeps the UI Service of each running application in being. */
export class Exposer {
  readonly kinds: readonly Kind[] = [SERVICE];
  private readonly services: OwnedObjects<V1Service, { metadata: StoredMeta; clusterIP: string }>;

  constructor(
    private readonly runtime: Runtime,
    private readonly options: ExposerOptions,
  ) {
    this.services = new OwnedObjects(runtime, {
      kind: SERVICE,
      namespaces: options.namespaces,
      labelSelector: LABELS.appName,
      view: ({ metadata, spec }) => ({ metadata: leanMeta(metadata), clusterIP: spec!.clusterIP! }),
    });
    this.services.cache.onChange(({ view: { metadata }, deleted }) => {
      if (deleted) options.onChange(keyOf({ namespace: metadata.namespace, name: metadata.labels?.[LABELS.appName] }));
    });
  }

  start(): Promise<void> {
    return this.services.cache.start(this.runtime);
  }

  /** Never throws: a job runs whether or not its UI can be reached. */
  async sync(application: StoredApplication): Promise<Exposure> {
    const { submissionID, driverInfo: { podName } = {} } = application.status!;
    const port = this.options.ui.service ? uiPortOf(application) : undefined;
    if (!port) return { driverInfo: { podName }, problem: "" };
    try {
      const service = buildPortService(application, port, submissionID!);
      const { clusterIP } = await this.services.ensure(service, application.metadata);
      const host = clusterIP.includes(":") ? `[${clusterIP}]` : clusterIP;
      const ui = {
        webUIServiceName: port.serviceName,
        webUIPort: port.servicePort,
        webUIAddress: `${host}:${port.servicePort}`,
      };
      return { driverInfo: { podName, ...ui }, problem: "" };
    } catch (error) {
      return { driverInfo: { podName }, problem: messageOf(error) };
    }
  }
}
