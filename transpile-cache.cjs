// ts-node's transpiler, with a cache on disk. Without it, each Pulumi run spends 3 s on files that have not changed.
const typescript = require("typescript");
const { cached } = require("./disk-cache.cjs");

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
