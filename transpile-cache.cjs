// ts-node's transpiler, with a cache on disk. Without it, each Pulumi run spends 4 s of CPU time on unchanged files.
const { createHash } = require("node:crypto");
const { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } = require("node:fs");
const { join } = require("node:path");
const typescript = require("typescript");

const DIRECTORY = join(__dirname, "node_modules/.cache/compiled");

/** Calls `produce` unless it has already been called for equal `inputs`. */
function cached(inputs, produce) {
  const path = join(DIRECTORY, createHash("sha256").update(JSON.stringify(inputs)).digest("hex"));
  if (existsSync(path)) return readFileSync(path, "utf8");
  const text = produce();
  mkdirSync(DIRECTORY, { recursive: true });
  // Two previews may run at once, and neither may read half a file.
  writeFileSync(`${path}.${process.pid}`, text);
  renameSync(`${path}.${process.pid}`, path);
  return text;
}

exports.create = ({ service }) => {
  const compilerOptions = service.config.options;
  return {
    transpile(source, { fileName }) {
      const transpile = () => {
        const output = typescript.transpileModule(source, { fileName, compilerOptions, reportDiagnostics: true });
        const [error] = output.diagnostics;
        if (error) throw new SyntaxError(typescript.formatDiagnostic(error, typescript.createCompilerHost({})));
        return JSON.stringify(output);
      };
      return JSON.parse(cached([typescript.version, compilerOptions, fileName, source], transpile));
    },
  };
};
