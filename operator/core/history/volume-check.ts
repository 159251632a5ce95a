// Finds out whether Spark could write an event log to a volume. A job fails if it cannot.
import type { V1Container, V1Pod } from "@kubernetes/client-node";
import type { VolumeCheck } from "../../api/history-server/kind";
import type { Stored } from "../../api/kinds";
import { escapeVariableReferences } from "../../api/kubernetes-syntax";
import { SPARK_ID, settingsLike } from "../pods";

export const CHECK_CONTAINER = "check-event-log-volume";

const RESTRICTED = "Restricted";
const MAX_MESSAGE_LENGTH = 300;

/**
 * Does what Spark does to open a log, and then looks for signs that another user could not. On an SMB share, such as
 * Azure Files, every file has the owner and the mode that the mount's options name: chmod has no effect for that owner,
 * and fails for everybody else. History servers ignore a name that starts with a dot.
 */
const SCRIPT = `exec >/dev/termination-log 2>&1
log=$1/.check-$POD_UID status=0
if mkdir -p "$log" && chmod 770 "$log" && echo >"$log/events" && chmod 700 "$log/events"; then
  case $(stat -c %a "$log/events"):$(stat -c %g:%a "$1") in
    700:*7 | 700:${SPARK_ID}:*7?) ;;
    *) echo ${RESTRICTED} ;;
  esac
else
  status=$2
fi
rm -rf "$log" 2>/dev/null
exit "$status"`;

/** Builds an init container that tries the directory as `like` would. */
export function checkContainer(like: V1Container, directory: string, exitCodeOnFailure: 0 | 1): V1Container {
  const { volumeMounts = [] } = like;
  return {
    name: CHECK_CONTAINER,
    command: ["sh", "-c", SCRIPT, "sh", escapeVariableReferences(directory), String(exitCodeOnFailure)],
    env: [{ name: "POD_UID", valueFrom: { fieldRef: { fieldPath: "metadata.uid" } } }],
    volumeMounts: volumeMounts.filter(({ mountPath }) => mountPath === directory),
    ...settingsLike(like),
  };
}

/** Returns what a server's pod has found out about this claim, if it has got that far. */
export function volumeCheckOf({ spec, status = {} }: Stored<V1Pod>, claim: string): VolumeCheck | undefined {
  if (!spec!.volumes!.some(({ persistentVolumeClaim }) => persistentVolumeClaim?.claimName === claim)) return undefined;
  const { state } = status.initContainerStatuses?.find(({ name }) => name === CHECK_CONTAINER) ?? {};
  return state?.terminated?.exitCode === 0 ? readResult(claim, state.terminated.message) : undefined;
}

function readResult(claim: string, terminationMessage = ""): VolumeCheck {
  const output = terminationMessage.trim().slice(0, MAX_MESSAGE_LENGTH);
  if (!output) return { claim, result: "Passed" };
  return output === RESTRICTED ? { claim, result: RESTRICTED } : { claim, result: "Failed", message: output };
}
