import { compare } from "fast-json-patch";
import { contentHash } from "../api/content-hash";
import type { StoredApplication } from "../api/spark-application/kind";
import { parseSpec } from "../api/spark-application/parse";
import { checkApplication } from "../applications/check";
import type { AdmissionRequest, Verdict } from "./admission";

/** Stores the spec in canonical form with its defaults. It runs before the CRD's schema, so it words the errors too. */
export function defaultApplication(request: AdmissionRequest<StoredApplication>): Verdict {
  if (keepsSpec(request)) return {};
  const { spec } = request.object;
  return { patch: compare({ spec }, { spec: parseSpec(spec) }) };
}

export function validateApplication(request: AdmissionRequest<StoredApplication>): Verdict {
  if (keepsSpec(request)) return {};
  return {
    warnings: checkApplication({ ...request.object.metadata, namespace: request.namespace }, request.object.spec),
  };
}

/** Whatever is stored, valid or not, can still be labelled, have its finalizers removed and be suspended. */
function keepsSpec({ object, oldObject }: AdmissionRequest<StoredApplication>): boolean {
  if (!oldObject || typeof (object.spec?.suspend ?? false) !== "boolean") return false;
  const [before, after] = [oldObject, object].map(({ spec }) => contentHash({ ...spec, suspend: undefined }));
  return before === after;
}
