import type { V1Pod } from "@kubernetes/client-node";
import { contentHash } from "../api/content-hash";
import { InvalidInput } from "../api/invalid-input";
import { POD_TEMPLATE } from "../api/kinds";
import type { Application } from "../api/spark-application/kind";
import type { Role, RoleSpec } from "../api/spark-application/role";
import { buildTrialSubmission } from "../core/application";
import { ROLES } from "../core/submission";
import { findSparkContainer } from "../core/pods";
import { hasCode } from "./api-error";
import type { KubeClient } from "./client";

const MAX_CACHED_RESULTS = 1000;

/** The schema validates these fields completely, so a driver or executor that sets no others needs no dry run. */
const FULLY_TYPED: readonly string[] = [
  ...["cores", "coreRequest", "coreLimit", "memory", "memoryOverhead", "memoryLimit", "image", "serviceAccount"],
  ...["javaOptions", "labels", "instances", "deleteOnTermination", "podName", "kubernetesMaster", "schedulerName"],
];

/**
 * Validates the Kubernetes types that an application embeds, with a strict dry run. Without it, an invalid executor pod
 * would be rejected only after the driver starts, and only the driver's log would say so. The dry run creates a
 * PodTemplate, because a Pod would also be subject to quotas and webhooks.
 */
export class PodCheck {
  private readonly results = new Map<string, Promise<string | undefined>>();

  constructor(private readonly client: KubeClient) {}

  /** Throws InvalidInput if a pod is rejected. `root` is the path of the spec in the user's object. */
  async check(application: Application, root = "spec"): Promise<void> {
    const rejections = await Promise.all(ROLES.map((role) => this.checkRole(application, role)));
    const problems = rejections.flatMap((message, index) =>
      message ? { path: `${root}.${ROLES[index]}`, message } : [],
    );
    if (problems.length > 0) throw new InvalidInput(problems);
  }

  private async checkRole(application: Application, role: Role): Promise<string | undefined> {
    const fields = embeddedFields(application.spec[role]);
    if (fields.length === 0) return undefined;
    const hash = contentHash([role, fields, application.spec.volumes]);
    if (!this.results.has(hash)) {
      if (this.results.size >= MAX_CACHED_RESULTS) this.results.delete(this.results.keys().next().value!);
      const result = this.dryRun(application, role);
      this.results.set(hash, result);
      // A rejection may depend on parts of the spec that are not in the hash, so only successes are cached.
      const forget = (): void => void this.results.delete(hash);
      result.then((rejection) => rejection && forget(), forget);
    }
    return this.results.get(hash);
  }

  private async dryRun(application: Application, role: Role): Promise<string | undefined> {
    const { pod, executors } = buildTrialSubmission(application);
    const { metadata, spec } = role === "driver" ? pod : withImage(executors.pod);
    const trial = {
      metadata: { namespace: application.metadata.namespace, generateName: "spark-check-" },
      template: { metadata: { ...metadata, ownerReferences: undefined }, spec },
    };
    try {
      await this.client.create(POD_TEMPLATE, trial, { dryRun: "All", fieldValidation: "Strict" });
      return undefined;
    } catch (error) {
      if (!hasCode(error, 400, 422)) throw error;
      const reason = error.message
        .replace(/^PodTemplate .*?(is invalid|handled as a PodTemplate): /, "")
        .replace(/\btemplate\.(?=spec|metadata)/g, "");
      return `gives a pod that Kubernetes refuses: ${reason}`;
    }
  }
}

function embeddedFields(role: RoleSpec): [string, unknown][] {
  return Object.entries(role).filter(([field]) => !FULLY_TYPED.includes(field));
}

/** Adds a placeholder image, because an executor's pod has none until Spark sets it. */
function withImage({ metadata, spec }: V1Pod): V1Pod {
  const spark = findSparkContainer(spec!.containers, "executor");
  const containers = spec!.containers.map((container) =>
    container === spark ? { ...container, image: "spark" } : container,
  );
  return { metadata, spec: { ...spec, containers } };
}
