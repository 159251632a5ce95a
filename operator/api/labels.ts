const PREFIX = "sparkoperator.k8s.io";

/** Label keys that users' selectors and other tools rely on. */
export const LABELS = {
  appName: `${PREFIX}/app-name`,
  submissionId: `${PREFIX}/submission-id`,
  scheduleName: `${PREFIX}/scheduled-app-name`,
  launched: `${PREFIX}/launched-by-spark-operator`,
  created: `${PREFIX}/created-by-spark-operator`,
  mutated: `${PREFIX}/mutated-by-spark-operator`,
  /** On a pod that already has all that its application asks for, so that the pod webhook is not called. */
  customised: `${PREFIX}/customised`,
  /** On the dry-run application with which `pulumi up` proves that the API server reaches the webhook. */
  admissionProbe: `${PREFIX}/admission-probe`,
  /** Names the one writer of an object of a route or a history server: a stack's resource, or the operator. */
  owner: `${PREFIX}/owner`,
  /** On every Ingress and HTTPRoute. */
  route: `${PREFIX}/route`,
  historyServer: `${PREFIX}/history-server`,
  historyGroup: `${PREFIX}/history-group`,
  sparkRole: "spark-role",
  sparkAppId: "spark-app-selector",
  executorId: "spark-exec-id",
} as const;

export const ANNOTATIONS = {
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
