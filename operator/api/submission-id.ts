import { createHash } from "node:crypto";

/** Derives the UUID of an application's nth run. A repeated reconcile derives the same ID, and so finds its objects. */
export function submissionIdOf(applicationUid: string, runNumber: number): string {
  const hex = createHash("sha256").update(`${applicationUid}/${runNumber}`).digest("hex");
  return hex.replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/, "$1-$2-8$3-a$4-$5");
}

/** This operator's IDs are version 8 UUIDs, and Kubeflow's are version 4. */
export function isOurSubmission(submissionId: string): boolean {
  return submissionId[14] === "8";
}
