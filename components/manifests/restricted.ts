// Security contexts that meet the restricted Pod Security profile.
import { UNPRIVILEGED } from "../../operator/core/pods/security-context";

/** The user of the pods that run on a Node image. */
export const NOBODY = 65_534;

export const RESTRICTED_CONTAINER = { ...UNPRIVILEGED, readOnlyRootFilesystem: true };
