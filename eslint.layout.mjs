// The layout of docs/architecture.md, as a lint rule.
import { dirname, join, matchesGlob, relative } from "node:path";

const API = ["operator/api", "operator/api/*"];
const CORE = ["operator/core/**"];
const SHARED = [...API, ...CORE, "operator/kube"];
const RUNTIME = [...SHARED, "operator/runtime", "operator/runtime/*"];

/** Packages that do no I/O. */
const PURE = [
  "zod",
  "croner",
  "fastest-levenshtein",
  "@peculiar/x509",
  "reflect-metadata",
  "node:{crypto,path,querystring}",
];
const IN_CLUSTER = ["node:*", "node:*/*", "fast-json-patch", "pino", "prom-client"];
const ON_DEPLOY = ["node:*", "node:*/*", "yaml", "zod"];
const PULUMI = [...ON_DEPLOY, "@pulumi/*"];

/**
 * Each row gives some folders, the folders that they may import, and the packages that they may import. A folder may
 * also import only those that are listed before it, so no two folders can import each other.
 */
const LAYOUT = [
  [["operator/api"], [], PURE],
  [
    under("operator/api", "history-server spark-application scheduled-application spark-connect spark-run install"),
    API,
    PURE,
  ],
  [
    under(
      "operator/core",
      "submission/pods fast-start submission routes application connect schedule history rbac logs runs certificates",
    ),
    [...API, ...CORE],
    PURE,
  ],
  [["operator/kube"], SHARED, [...ON_DEPLOY, "@kubernetes/client-node", "hpagent", "socks-proxy-agent"]],

  [["operator/runtime"], RUNTIME, IN_CLUSTER],
  [
    [
      ...under("operator/controllers", "shared account cache history schedule connect application run"),
      "operator/controllers",
    ],
    [...RUNTIME, "operator/controllers/*"],
    IN_CLUSTER,
  ],
  [["operator/webhook"], RUNTIME, IN_CLUSTER],
  [
    under("operator", "portal/http portal/data portal/pages portal/login portal/spark-ui portal"),
    [...RUNTIME, "operator/portal/*"],
    [
      ...IN_CLUSTER,
      "zod",
      "hono",
      "hono/*",
      "@hono/node-server",
      "@hono/node-server/**",
      "jose",
      "lru-cache",
      "openid-client",
    ],
  ],
  [["operator"], [...RUNTIME, "operator/{controllers,webhook,portal}"], IN_CLUSTER],
  [under("operator", "setup/lib setup/certificate setup/keystone setup"), [...SHARED, "operator/setup/*"], IN_CLUSTER],

  [["components/code"], SHARED, ["node:*", "ignore", "tar"]],
  [["components/bundle"], ["disk-cache.cjs"], ["node:*", "esbuild"]],
  [
    [...under("components", "config manifests preflight/kubeflow preflight providers"), "components"],
    [...SHARED, "components/**"],
    PULUMI,
  ],
  [
    [...under("cli", "jobs preview render convert"), "cli"],
    [...SHARED, "components/{bundle,code,config,manifests,preflight,preflight/*}", "cli/*"],
    [...ON_DEPLOY, "fast-json-patch", "fastest-levenshtein"],
  ],
  [["."], ["components", "components/{config,preflight}"], []],
];

function under(parent, names) {
  return names.split(" ").map((name) => `${parent}/${name}`);
}

const ORDER = LAYOUT.flatMap(([folders]) => folders);
const matchesAny = (path, globs) => globs.some((glob) => matchesGlob(path, glob));

/** Says why a file in `folder` may not import `source`, or gives undefined if it may. */
function objection(folder, source, isTypeOnly) {
  const [, folders, packages] = LAYOUT.find(([names]) => names.includes(folder));
  if (!source.startsWith(".")) {
    // Types leave no trace at run time, but Pulumi's have no place in the operator.
    const isHarmless = isTypeOnly && !(folder.startsWith("operator") && source.startsWith("@pulumi/"));
    return isHarmless || matchesAny(source, packages) ? undefined : `${folder} may not import the package ${source}`;
  }
  const file = join(folder, source);
  const target = dirname(file);
  if (target === folder || folders.includes(file)) return undefined;
  if (!matchesAny(target, folders)) return `${folder} may not import ${target}`;
  return ORDER.indexOf(target) < ORDER.indexOf(folder)
    ? undefined
    : `${folder} may not import ${target}, which comes after it`;
}

export const layoutRule = {
  create(context) {
    const folder = relative(import.meta.dirname, dirname(context.filename)) || ".";
    const report = (node, problem) => context.report({ node, message: `${problem}: see eslint.layout.mjs` });
    if (!ORDER.includes(folder)) return { Program: (node) => report(node, `${folder} is not in the layout`) };
    const check = (node, source) => {
      const problem =
        typeof source?.value === "string" &&
        objection(folder, source.value, (node.importKind ?? node.exportKind) === "type");
      if (problem) report(node, problem);
    };
    return {
      "ImportDeclaration, ImportExpression, ExportNamedDeclaration, ExportAllDeclaration": (node) =>
        check(node, node.source),
      "CallExpression[callee.name=require]": (node) => check(node, node.arguments[0]),
    };
  },
};
