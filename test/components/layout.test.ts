import { Linter } from "eslint";
import { resolve } from "node:path";
import typescript from "typescript-eslint";

async function lint(path: string, code: string) {
  const { layoutRule } = await import("../../eslint.layout.mjs");
  const config = {
    files: ["**/*.ts"],
    languageOptions: { parser: typescript.parser },
    plugins: { project: { rules: { layout: layoutRule } } },
    rules: { "project/layout": "error" },
  };
  return new Linter().verify(code, config as any, resolve(path)).map(({ message }) => message);
}

test.each([
  ["components/a.ts", 'import "../operator/controllers/history/controller";', "may not import operator/controllers"],
  ["components/a.ts", 'import type { Cache } from "../operator/runtime/cache";', "may not import operator/runtime"],
  ["operator/kube/a.ts", 'require("../controllers/run-controllers");', "may not import operator/controllers"],
  ["components/config/a.ts", 'export * from "../manifests/rbac";', "which comes after it"],
  ["operator/core/history/a.ts", 'import "../../kube/client";', "may not import operator/kube"],
  ["operator/core/history/a.ts", 'await import("node:fs");', "may not import the package node:fs"],
  ["operator/runtime/a.ts", 'import type { Input } from "@pulumi/pulumi";', "may not import the package @pulumi"],
  ["cli/a.ts", 'import "../test/support/cluster";', "may not import test/support"],
  ["operator/new/a.ts", "", "is not in the layout"],
])("lint refuses in %s: %s", async (path, code, message) =>
  expect(await lint(path, code)).toEqual([expect.stringContaining(message)]),
);

test("lint lets a component import a builder", async () =>
  expect(await lint("components/a.ts", 'import "../operator/core/history/check";')).toEqual([]));
