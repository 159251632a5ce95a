const PREFIX = "sparkoperator.k8s.io";

/** Label keys that users' selectors and other tools rely on. */
export const LABELS = {
  appName: `${PREFIX}/app-name`,
  submissionId: `${PREFIX}/submission-id`,
  launched: `${PREFIX}/launched-by-spark-operator`,
  created: `${PREFIX}/created-by-spark-operator`,
  mutated: `${PREFIX}/mutated-by-spark-operator`,
  /** On a pod that already has all that its application asks for, so that the pod webhook is not called. */
  customised: `${PREFIX}/customised`,
  /** On the dry-run application with which `pulumi up` proves that the API server reaches the webhook. */
  admissionProbe: `${PREFIX}/admission-probe`,
  sparkRole: "spark-role",
  sparkAppId: "spark-app-selector",
  executorId: "spark-exec-id",
} as const;

export const ANNOTATIONS = {
  /** The hash of what an object was built from, which tells whether it is still current. */
  contentHash: `${PREFIX}/content-hash`,
} as const;

export const DRIVER_CONTAINER = "spark-kubernetes-driver";
export const EXECUTOR_CONTAINER = "spark-kubernetes-executor";
