import { existsSync, readFileSync } from "node:fs";
import { refuse } from "../../operator/api/invalid-input";

/** The text of the file that the key `defaults` names. */
export function readDefaults(path: string): string {
  if (!existsSync(path)) refuse("defaults", path, "is not a file: write its path from the folder of Pulumi.yaml");
  return readFileSync(path, "utf8");
}
