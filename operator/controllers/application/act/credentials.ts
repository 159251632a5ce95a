import { randomBytes } from "node:crypto";
import type { OperatorSettings } from "../../../api/install/settings";
import { ACCESS_REVIEW, controlledBy, POD, SECRET } from "../../../api/kinds";
import { SPARK_APPLICATION, type Application } from "../../../api/spark-application/kind";
import type { ApplicationSpec } from "../../../api/spark-application/spec";
import { authSecretData, authSecretName, withAuthentication } from "../../../core/application";
import { ignoreForbidden, isRefusal } from "../../../kube/api-error";
import type { Runtime } from "../../../runtime/cache";

/** A burst of submissions shares one access review for this long. */
const REVIEW_LIFETIME_MS = 2000;

interface Provided {
  readonly spec: ApplicationSpec;
  readonly warnings: string[];
}

/**
 * A driver with its own local master creates no pods, and so needs no rights. Nor does one with `singlePod`, but that
 * switch must not take away the account's cloud identity and pull secrets.
 */
function needsAccount({ serviceAccount, template, kubernetesMaster }: ApplicationSpec["driver"]): boolean {
  const isNamed = serviceAccount || template?.spec?.serviceAccountName || template?.spec?.serviceAccount;
  return !isNamed && !kubernetesMaster?.startsWith("local");
}

/** Gives a run the credentials that its spec leaves out: a service account, and a secret for Spark's own connections. */
export class Credentials {
  private readonly reviews = new Map<string, Promise<boolean | undefined>>();

  constructor(
    private readonly runtime: Runtime,
    private readonly settings: OperatorSettings,
  ) {}

  /** `conf` is every property that the application sets. */
  async provide(application: Application, conf: Readonly<Record<string, string>>): Promise<Provided> {
    const { spec, warnings } = await this.withAccount(application);
    const name = authSecretName(application, conf);
    const refusal = name && (await this.ensureSecret(application, name));
    if (refusal) warnings.push(`this run's authentication secret is in its executors' pod specs: ${refusal}`);
    return { spec: withAuthentication(spec, conf, refusal ? undefined : name), warnings };
  }

  /** An application that can run as `default` keeps that account, because it may rely on its cloud identity. */
  private async withAccount({ metadata: { namespace }, spec }: Application): Promise<Provided> {
    if (!needsAccount(spec.driver)) return { spec, warnings: [] };
    const { name } = this.settings.sparkAccount;
    const isAllowed = await this.mayDefaultCreatePods(namespace);
    if (isAllowed === false)
      return { spec: { ...spec, driver: { ...spec.driver, serviceAccount: name } }, warnings: [] };
    const warning = `this run has the service account default, whose rights the operator may not check: if it may not create pods, set spec.driver.serviceAccount to ${name}`;
    return { spec, warnings: isAllowed ? [] : [warning] };
  }

  private mayDefaultCreatePods(namespace: string): Promise<boolean | undefined> {
    if (!this.reviews.has(namespace)) {
      const spec = {
        user: `system:serviceaccount:${namespace}:default`,
        groups: ["system:serviceaccounts", `system:serviceaccounts:${namespace}`, "system:authenticated"],
        resourceAttributes: { namespace, verb: "create", resource: POD.plural },
      };
      const review = { metadata: { namespace }, spec };
      const answer = this.runtime.client.create(ACCESS_REVIEW, review);
      this.reviews.set(
        namespace,
        answer.then(({ status }) => status!.allowed, ignoreForbidden),
      );
      setTimeout(() => this.reviews.delete(namespace), REVIEW_LIFETIME_MS).unref();
    }
    return this.reviews.get(namespace)!;
  }

  /** Creates the Secret once for all of the application's runs. Returns the reason if a quota or a policy refuses it. */
  private async ensureSecret(application: Application, name: string): Promise<string | undefined> {
    const { client } = this.runtime;
    const { namespace } = application.metadata;
    if (await client.get(SECRET, { namespace, name })) return undefined;
    const secret = {
      metadata: { name, namespace, ownerReferences: [controlledBy(SPARK_APPLICATION, application)] },
      immutable: true,
      stringData: authSecretData(randomBytes(32).toString("hex")),
    };
    try {
      await client.create(SECRET, secret);
      return undefined;
    } catch (error) {
      if (!isRefusal(error)) throw error;
      return error.message;
    }
  }
}
