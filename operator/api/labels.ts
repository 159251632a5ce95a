import { prefixedDomain, type Prefixed } from "./group-prefix";

const PREFIX = "sparkoperator.k8s.io";

/** The label keys of an install, which users' selectors and other tools rely on. */
export interface Labels {
  readonly appName: string;
  readonly submissionId: string;
  readonly scheduleName: string;
  readonly connectName: string;
  readonly launched: string;
  readonly created: string;
  readonly mutated: string;
  /** On a pod that already has all that its application asks for, so that the pod webhook is not called. */
  readonly customised: string;
  /** On the dry-run application with which `pulumi up` proves that the API server reaches the webhook. */
  readonly admissionProbe: string;
  /** Names the one writer of an object of a route or a history server: a stack's resource, or the operator. */
  readonly owner: string;
  /** On every Ingress and HTTPRoute. */
  readonly route: string;
  readonly historyServer: string;
  readonly historyGroup: string;
}

function labelsUnder(domain: string): Labels {
  return {
    appName: `${domain}/app-name`,
    submissionId: `${domain}/submission-id`,
    scheduleName: `${domain}/scheduled-app-name`,
    connectName: `${domain}/connect-name`,
    launched: `${domain}/launched-by-spark-operator`,
    created: `${domain}/created-by-spark-operator`,
    mutated: `${domain}/mutated-by-spark-operator`,
    customised: `${domain}/customised`,
    admissionProbe: `${domain}/admission-probe`,
    owner: `${domain}/owner`,
    route: `${domain}/route`,
    historyServer: `${domain}/history-server`,
    historyGroup: `${domain}/history-group`,
  };
}

const UNPREFIXED = labelsUnder(PREFIX);

export function labelsOf(install: Prefixed): Labels {
  return install.groupPrefix ? labelsUnder(prefixedDomain(PREFIX, install)) : UNPREFIXED;
}

/** Those that Spark sets itself. */
export const SPARK_LABELS = { role: "spark-role", appId: "spark-app-selector", executorId: "spark-exec-id" } as const;

/** The API server puts it on every namespace. */
export const NAMESPACE_NAME_LABEL = "kubernetes.io/metadata.name";

export const ANNOTATIONS = {
  /** On a schedule: each new value starts a run. */
  runNow: `${PREFIX}/run-now`,
  /** The hash of what an object was built from, which tells whether it is still current. */
  contentHash: `${PREFIX}/content-hash`,
  /** The URL that a route serves. */
  url: `${PREFIX}/url`,
  /** On a route that the stack declares: the labels of the drivers that it serves, as JSON. */
  selects: `${PREFIX}/selects`,
  /** On an object that holds users' data and outlives its owner. Another owner with the same value may adopt it. */
  keptFor: `${PREFIX}/kept-for`,
  /** On a Deployment whose pods restart when this Secret changes. */
  rollsWithSecret: `${PREFIX}/rolls-with-secret`,
  /** On a history server's Deployment: the log directory that its pods create and read. */
  logDirectory: `${PREFIX}/log-directory`,
} as const;

export const DRIVER_CONTAINER = "spark-kubernetes-driver";
export const EXECUTOR_CONTAINER = "spark-kubernetes-executor";
