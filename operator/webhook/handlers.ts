import { compare } from "fast-json-patch";
import { contentHash } from "../api/content-hash";
import { SPARK_HISTORY_SERVER } from "../api/history-server/kind";
import type { Kind, StoredMeta } from "../api/kinds";
import { SPARK_APPLICATION } from "../api/spark-application/kind";
import { parseSpec } from "../api/spark-application/parse";
import { checkApplication } from "../applications/check";
import { checkServer, parseServerSpec } from "../history/check";
import type { OperatorSettings } from "../settings";
import type { AdmissionHandler, AdmissionRequest } from "./admission";
import { webhookPath } from "./paths";

interface Admitted {
  readonly metadata: StoredMeta;
  readonly spec?: { suspend?: unknown };
}

interface SpecRules {
  /** The canonical form with its defaults. It runs before the CRD's schema, so it words the errors too. */
  readonly parse: (spec: unknown) => object;
  /** Gives warnings. */
  readonly check: (metadata: StoredMeta, spec: unknown) => string[] | Promise<string[]>;
}

/** The webhook's handlers by path. */
export function admissionHandlers(settings: OperatorSettings): Record<string, AdmissionHandler> {
  return {
    ...specHandlers(SPARK_APPLICATION, {
      parse: parseSpec,
      check: (metadata, spec) => checkApplication(metadata, spec, settings),
    }),
    ...specHandlers(SPARK_HISTORY_SERVER, {
      parse: parseServerSpec,
      check: (metadata, spec) => checkServer({ metadata, spec: parseServerSpec(spec) }, settings).warnings,
    }),
  };
}

function specHandlers(kind: Kind, { parse, check }: SpecRules): Record<string, AdmissionHandler<Admitted>> {
  return {
    [webhookPath("default", kind)]: (request) => {
      const { spec } = request.object;
      return keepsSpec(request) ? {} : { patch: compare({ spec }, { spec: parse(spec) }) };
    },
    [webhookPath("validate", kind)]: async (request) => {
      const { metadata, spec } = request.object;
      return keepsSpec(request) ? {} : { warnings: await check({ ...metadata, namespace: request.namespace }, spec) };
    },
  };
}

/** Whatever is stored, valid or not, can still be suspended. */
function keepsSpec({ object, oldObject }: AdmissionRequest<Admitted>): boolean {
  if (!oldObject || typeof (object.spec?.suspend ?? false) !== "boolean") return false;
  const [before, after] = [oldObject, object].map(({ spec }) => contentHash({ ...spec, suspend: undefined }));
  return before === after;
}
