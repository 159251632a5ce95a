import type { V1Pod } from "@kubernetes/client-node";
import { compare } from "fast-json-patch";
import { contentHash } from "../api/content-hash";
import { SPARK_HISTORY_SERVER } from "../api/history-server/kind";
import { NAMESPACE_WARNING_PATH, webhookPath } from "../api/install/served-kinds";
import { isJobNamespace, type OperatorSettings } from "../api/install/settings";
import { InvalidInput, orInvalid, refuse } from "../api/invalid-input";
import { NAMESPACE, POD, RESOURCE_QUOTA, type Kind, type StoredMeta } from "../api/kinds";
import { labelsOf, SPARK_LABELS } from "../api/labels";
import { describeProblem, type Problem } from "../api/problem";
import { parseScheduleSpec, SCHEDULED_APPLICATION } from "../api/scheduled-application/kind";
import { SPARK_APPLICATION } from "../api/spark-application/kind";
import { parseSpec } from "../api/spark-application/parse";
import { parseConnectSpec, SPARK_CONNECT } from "../api/spark-connect/kind";
import { checkApplication } from "../build/application/check";
import { checkConnect } from "../build/connect/build-connect";
import { checkServer, parseServerSpec } from "../build/history/check";
import { checkSchedule } from "../build/schedule/check";
import { customisePod } from "../build/submission/pods/customise-pod";
import type { KubeClient } from "../kube/client";
import { PodCheck } from "../kube/pod-check";
import type { AdmissionHandler, AdmissionRequest, Verdict } from "./admission";
import { checkQuota } from "./quota";

interface Admitted {
  readonly metadata: StoredMeta;
  readonly spec?: { suspend?: unknown };
}

interface SpecRules {
  /** The canonical form with its defaults. It runs before the CRD's schema, so it words the errors too. */
  readonly parse: (spec: unknown) => object;
  /** Gives warnings. */
  readonly check: (metadata: StoredMeta, spec: unknown, isNew: boolean) => Problem[] | Promise<Problem[]>;
}

/** The webhook's handlers by path. They ask the API server and no cache, so every replica can serve them. */
export function admissionHandlers(settings: OperatorSettings, client: KubeClient): Record<string, AdmissionHandler> {
  const podCheck = new PodCheck(client);
  return {
    ...specHandlers(SPARK_APPLICATION, {
      parse: parseSpec,
      async check(metadata, spec, isNew) {
        const { application, submission, warnings } = checkApplication(metadata, spec, settings);
        await podCheck.check(application);
        // A suspended application takes nothing yet, and an edited one's present run is already counted.
        const needsRoom = settings.webhook?.resourceQuotaEnforcement && isNew && !application.spec.suspend;
        if (needsRoom) checkQuota(submission, await client.list(RESOURCE_QUOTA, { namespace: metadata.namespace }));
        return warnings;
      },
    }),
    ...specHandlers(SCHEDULED_APPLICATION, {
      parse: parseScheduleSpec,
      async check(metadata, spec) {
        const { application, warnings } = checkSchedule(metadata, spec, settings);
        await podCheck.check(application, "spec.template");
        return warnings;
      },
    }),
    ...specHandlers(SPARK_CONNECT, {
      parse: parseConnectSpec,
      async check(metadata, spec) {
        const { application, warnings } = checkConnect(metadata, spec, settings);
        await podCheck.check(application);
        return warnings;
      },
    }),
    ...specHandlers(SPARK_HISTORY_SERVER, {
      parse: parseServerSpec,
      check: (metadata, spec) =>
        checkServer(
          { groupPrefix: settings.groupPrefix, metadata, spec: parseServerSpec(spec) },
          settings,
        ).warnings.map((message) => ({ message })),
    }),
    [webhookPath("default", POD)]: (request: AdmissionRequest<V1Pod>) => patchPod(client, request),
    [NAMESPACE_WARNING_PATH]: async ({ namespace: name }) => {
      const namespace = await client.get(NAMESPACE, { name });
      if (!namespace || isJobNamespace(settings, namespace.metadata)) return {};
      return {
        warnings: [`${name} is not a job namespace, so the Spark operator will ignore this: see its jobNamespaces`],
      };
    },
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
      return keepsSpec(request)
        ? {}
        : {
            warnings: (await check({ ...metadata, namespace: request.namespace }, spec, !request.oldObject)).map(
              describeProblem,
            ),
          };
    },
  };
}

/** Whatever is stored, valid or not, can still be suspended. */
function keepsSpec({ object, oldObject }: AdmissionRequest<Admitted>): boolean {
  if (!oldObject || typeof (object.spec?.suspend ?? false) !== "boolean") return false;
  const [before, after] = [oldObject, object].map(({ spec }) => contentHash({ ...spec, suspend: undefined }));
  return before === after;
}

/** Gives a labelled pod its role's fields, whether Spark made it or something else did. */
async function patchPod(client: KubeClient, { namespace, object: pod }: AdmissionRequest<V1Pod>): Promise<Verdict> {
  const { [labelsOf(client).appName]: name, [SPARK_LABELS.role]: role } = pod.metadata?.labels ?? {};
  if (!name || (role !== "driver" && role !== "executor")) return {};
  const stored = await client.get(SPARK_APPLICATION, { namespace, name });
  if (!stored) {
    refuse(
      `the label ${labelsOf(client).appName}`,
      undefined,
      `names the SparkApplication "${name}", which is not in ${namespace}`,
    );
  }
  const spec = orInvalid(() => parseSpec(stored.spec));
  if (spec instanceof InvalidInput)
    throw new InvalidInput([{ message: `the SparkApplication "${name}" is not valid: ${spec.message}` }]);
  return {
    patch: compare(pod, customisePod(pod, { groupPrefix: client.groupPrefix, metadata: stored.metadata, spec }, role)),
  };
}
