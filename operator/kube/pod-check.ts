import type { V1Pod } from "@kubernetes/client-node";
import { contentHash } from "../api/content-hash";
import { InvalidInput } from "../api/invalid-input";
import { POD_TEMPLATE } from "../api/kinds";
import type { Application } from "../api/spark-application/kind";
import type { Role, RoleSpec } from "../api/spark-application/role";
import { trialSubmission } from "../build/application/check";
import { ROLES } from "../build/submission/context";
import { findSparkContainer } from "../build/submission/pods/spark-container";
import { hasCode } from "./api-error";
import type { KubeClient } from "./client";

const MAX_REMEMBERED = 1000;

/** A role with only these needs no check: the schema knows them whole. */
const FULLY_TYPED: readonly string[] = [
  ...["cores", "coreRequest", "coreLimit", "memory", "memoryOverhead", "memoryLimit", "image", "serviceAccount"],
  ...["javaOptions", "labels", "instances", "deleteOnTermination", "podName", "kubernetesMaster", "schedulerName"],
];

/**
 * Has the API server check the Kubernetes types that an application embeds, by a strict dry run. That is of a
 * PodTemplate, because a Pod would also meet quotas and webhooks. An executor's pod would otherwise be refused only
 * once its driver runs, where no one is looking.
 */
export class PodCheck {
  private readonly verdicts = new Map<string, Promise<string | undefined>>();

  constructor(private readonly client: KubeClient) {}

  /** Throws InvalidInput. `root` is where the user wrote the spec. */
  async check(application: Application, root = "spec"): Promise<void> {
    const refusals = await Promise.all(ROLES.map((role) => this.verdictOn(application, role)));
    const problems = refusals.flatMap((message, index) =>
      message ? { path: `${root}.${ROLES[index]}`, message } : [],
    );
    if (problems.length > 0) throw new InvalidInput(problems);
  }

  private async verdictOn(application: Application, role: Role): Promise<string | undefined> {
    const fields = embeddedFields(application.spec[role]);
    if (fields.length === 0) return undefined;
    const hash = contentHash([role, fields, application.spec.volumes]);
    if (!this.verdicts.has(hash)) {
      if (this.verdicts.size >= MAX_REMEMBERED) this.verdicts.delete(this.verdicts.keys().next().value!);
      const verdict = this.dryRun(application, role);
      this.verdicts.set(hash, verdict);
      // A refusal may rest on more of the spec than is in the hash, so only approvals are remembered.
      const forget = (): void => void this.verdicts.delete(hash);
      verdict.then((refusal) => refusal && forget(), forget);
    }
    return this.verdicts.get(hash);
  }

  private async dryRun(application: Application, role: Role): Promise<string | undefined> {
    const { pod, executors } = trialSubmission(application);
    const { metadata, spec } = role === "driver" ? pod : withImage(executors.template);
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

/** Spark adds the image to an executor's template. */
function withImage({ metadata, spec }: V1Pod): V1Pod {
  const spark = findSparkContainer(spec!.containers, "executor");
  const containers = spec!.containers.map((container) =>
    container === spark ? { ...container, image: "spark" } : container,
  );
  return { metadata, spec: { ...spec, containers } };
}
