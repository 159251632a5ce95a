// Release 1 stored whole providers. From the library, that code requires the files below, and uses these exports of
// theirs. The build writes a shim at each path. If an export's signature changes, adapt it here to the released one.
import { isRenewalDue } from "../../operator/core/certificates/inspect";
import "../preflight/node-version";

import { contentHash } from "../../operator/api/content-hash";
import { DEPLOYMENT, JOB, NAMESPACE } from "../../operator/api/kinds";
import { ANNOTATIONS, labelsOf } from "../../operator/api/labels";
import { isFinished, stateOf } from "../../operator/api/spark-application/status";
import { asJson } from "../../operator/api/tree";
import { issueCertificate } from "../../operator/kube/issue-certificate";
import { hasCode, ignoreForbidden, messageOf } from "../../operator/kube/api-error";
import { connect } from "../../operator/kube/connect";
import { applySet, idOf, observeSet, pruneSet, readAdoptable } from "../../operator/kube/object-set";
import { rolloutBlocker } from "../../operator/kube/rollout";
import { waitUntil } from "../../operator/kube/wait-until";
import { secretValues, shownTail } from "./job-log";
import { runJob } from "./job-run";
import { changedSources, checksumsOf, readSource, sourcesOf } from "./job-sources";
import { recordedFailure } from "./object-set-provider";

/** By path under dist/. */
export const RELEASE_1_MODULES: Readonly<Record<string, object>> = {
  "components/providers/connect.js": { connect },
  "components/providers/job-log.js": { secretValues, shownTail },
  "components/providers/job-run.js": { runJob },
  "components/providers/job-sources.js": { changedSources, checksumsOf, readSource, sourcesOf },
  "components/providers/object-set-provider.js": { recordedFailure },
  "components/providers/wait-until.js": { waitUntil },
  "operator/api/content-hash.js": { contentHash },
  "operator/api/kinds.js": { DEPLOYMENT, JOB, NAMESPACE },
  "operator/api/labels.js": { ANNOTATIONS, labelsOf },
  "operator/api/spark-application/status.js": { isFinished, stateOf },
  "operator/api/tree.js": { asJson },
  "operator/certificates/issue.js": { isRenewalDue, issueCertificate },
  "operator/kubernetes/api-error.js": { hasCode, ignoreForbidden, messageOf },
  "operator/kubernetes/object-set.js": { applySet, idOf, observeSet, pruneSet, readAdoptable },
  "operator/kubernetes/rollout.js": { rolloutBlocker },
};
