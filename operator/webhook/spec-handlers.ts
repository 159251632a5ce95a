// The two stages of admission for one of our kinds: defaulting, and then validation.
import { compare } from "fast-json-patch";
import { contentHash } from "../api/content-hash";
import { webhookPath } from "../api/install/served-kinds";
import { InvalidInput, orInvalid } from "../api/invalid-input";
import type { Kind, StoredMeta } from "../api/kinds";
import { labelsOf } from "../api/labels";
import { describeProblem, type Problem } from "../api/problem";
import { SCHEDULED_APPLICATION } from "../api/scheduled-application/kind";
import { adjustForSdk, asWritten, checkForSdk, type SpecKind } from "../api/sdk/adjust";
import { SPARK_CONNECT } from "../api/spark-connect/kind";
import { checkSpecSize } from "../api/spec-size";
import { isTree, type Tree } from "../api/tree";
import type { KubeClient } from "../kube/client";
import type { AdmissionHandler, AdmissionRequest } from "./admission";
import { checkEmbeddedTypes, type EmbeddingSpec } from "./embedded-types";

interface Admitted {
  readonly metadata: StoredMeta;
  readonly spec?: Tree;
}

/** How Kubeflow's SDK reads a spec, or the field of it that holds an application's. */
interface SdkModel {
  readonly kind: SpecKind;
  readonly field?: string;
}

interface SpecRules {
  /** Returns the canonical spec with its defaults. It runs before CRD validation, so users see its error messages. */
  readonly parse: (spec: unknown) => object;
  /** Returns warnings, and throws InvalidInput if the spec is invalid. */
  readonly check: (metadata: StoredMeta, spec: unknown, isNew: boolean) => Problem[] | Promise<Problem[]>;
  /** Absent for a kind that the SDK does not know. */
  readonly sdk?: SdkModel;
}

export function specHandlers(
  kind: Kind,
  client: KubeClient,
  { parse, check, sdk }: SpecRules,
): Record<string, AdmissionHandler<Admitted>> {
  const toStored = (spec: unknown): unknown => {
    checkSpecSize(spec);
    const stored = convert(spec, sdk, adjustForSdk);
    checkSpecSize(stored);
    return stored;
  };
  return {
    [webhookPath("default", kind)]: (request) => {
      const { spec } = request.object;
      const stored = changesOnlySuspend(request, sdk) ? orInvalid(() => toStored(spec)) : toStored(parse(spec));
      return stored instanceof InvalidInput ? {} : { patch: compare({ spec }, { spec: stored }) };
    },
    [webhookPath("validate", kind)]: async (request) => {
      const { namespace, object, oldObject, dryRun } = request;
      // A probe only asks whether the webhook answers. Checking it would cost further calls for each scrape of the metrics.
      const isProbe = dryRun && object.metadata.labels?.[labelsOf(client).admissionProbe];
      if (isProbe || changesOnlySuspend(request, sdk)) return {};
      const warnings = await check({ ...object.metadata, namespace }, object.spec, !oldObject);
      if (sdk && !isBuiltFromOwner(object.metadata)) {
        const [spec, root] = sdk.field ? [object.spec![sdk.field], `spec.${sdk.field}`] : [object.spec, "spec"];
        await checkEmbeddedTypes(client, spec as EmbeddingSpec, { namespace, root });
        checkForSdk(spec, sdk.kind, root);
      }
      return { warnings: warnings.map(describeProblem) };
    },
  };
}

/**
 * A schedule's run and a Connect server's application were checked as part of their owner. If that is older than these
 * checks, refusing them would stop a job that works.
 */
function isBuiltFromOwner({ ownerReferences }: StoredMeta): boolean {
  return Boolean(
    ownerReferences?.some(({ kind }) => kind === SCHEDULED_APPLICATION.kind || kind === SPARK_CONNECT.kind),
  );
}

function convert(spec: unknown, sdk: SdkModel | undefined, change: typeof adjustForSdk): unknown {
  if (!sdk || !isTree(spec)) return spec;
  return sdk.field ? { ...spec, [sdk.field]: change(spec[sdk.field], sdk.kind) } : change(spec, sdk.kind);
}

/**
 * Returns whether an update changes nothing in the spec but `suspend`. Such an update skips defaulting and validation,
 * so that even an invalid object can be suspended.
 */
function changesOnlySuspend({ object, oldObject }: AdmissionRequest<Admitted>, sdk: SdkModel | undefined): boolean {
  if (!oldObject || typeof (object.spec?.suspend ?? false) !== "boolean") return false;
  const [before, after] = [oldObject, object].map(({ spec }) =>
    contentHash(convert({ ...spec, suspend: undefined }, sdk, asWritten)),
  );
  return before === after;
}
