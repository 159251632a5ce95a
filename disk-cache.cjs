// Keeps the results of slow compile steps in a checkout's node_modules/.cache.
const { createHash } = require("node:crypto");
const { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } = require("node:fs");
const { join } = require("node:path");

const DIRECTORY = join(__dirname, "node_modules/.cache/compiled");

exports.cached = (inputs, produce) => {
  const path = join(DIRECTORY, createHash("sha256").update(JSON.stringify(inputs)).digest("hex"));
  if (existsSync(path)) return readFileSync(path, "utf8");
  const text = produce();
  mkdirSync(DIRECTORY, { recursive: true });
  // Two previews may run at once, and neither may read half a file.
  writeFileSync(`${path}.${process.pid}`, text);
  renameSync(`${path}.${process.pid}`, path);
  return text;
};
