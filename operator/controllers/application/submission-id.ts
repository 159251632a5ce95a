import { createHash } from "node:crypto";

/** The ID of an application's nth run, as a UUID. A repeated pass derives the same one, and so finds its own objects. */
export function submissionIdOf(applicationUid: string, runNumber: number): string {
  const hex = createHash("sha256").update(`${applicationUid}/${runNumber}`).digest("hex");
  return hex.replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/, "$1-$2-8$3-a$4-$5");
}

/** Ours are UUIDs of version 8, and Kubeflow's of version 4. */
export function isOurSubmission(submissionId: string): boolean {
  return submissionId[14] === "8";
}
