// Exits with 0 if node_modules holds what package-lock.json lists. Contents are compared, not times, so that neither
// `npm install` nor a checkout causes a needless reinstall. npm writes its hidden lock file last, so an
// interrupted install shows.
import { existsSync, readFileSync } from "node:fs";
import process from "node:process";

const hiddenLockFile = "node_modules/.package-lock.json";
if (!existsSync(hiddenLockFile)) process.exit(1);

const wanted = JSON.parse(readFileSync("package-lock.json", "utf8")).packages;
const installed = JSON.parse(readFileSync(hiddenLockFile, "utf8")).packages;

const nothingMissing = Object.entries(wanted).every(([path, entry]) => !path || entry.optional || path in installed);
const nothingElse = Object.entries(installed).every(([path, entry]) => wanted[path]?.version === entry.version);
process.exit(nothingMissing && nothingElse ? 0 : 1);
