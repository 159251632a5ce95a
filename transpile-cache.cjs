// ts-node's transpiler, with a cache on disk. Without it, each Pulumi run spends 3 s on files that have not changed.
const { createHash } = require("node:crypto");
const { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } = require("node:fs");
const { join } = require("node:path");
const typescript = require("typescript");

const DIRECTORY = join(__dirname, "node_modules/.cache/transpiled");

exports.create = ({ service }) => {
  const compilerOptions = service.config.options;
  const salt = typescript.version + JSON.stringify(compilerOptions);
  mkdirSync(DIRECTORY, { recursive: true });
  return {
    transpile(source, { fileName }) {
      const path = join(
        DIRECTORY,
        createHash("sha256")
          .update(salt + fileName + source)
          .digest("hex"),
      );
      if (existsSync(path)) return JSON.parse(readFileSync(path, "utf8"));
      const output = typescript.transpileModule(source, { fileName, compilerOptions, reportDiagnostics: true });
      if (output.diagnostics.length > 0) return output;
      // Two previews may run at once, and neither may read half a file.
      writeFileSync(`${path}.${process.pid}`, JSON.stringify(output));
      renameSync(`${path}.${process.pid}`, path);
      return output;
    },
  };
};
