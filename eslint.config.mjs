import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import typescript from "typescript-eslint";

const forbid = (...patterns) => ({ "no-restricted-imports": ["error", { patterns }] });
const development = { group: ["**/dev/**", "**/test/**"], message: "The product imports nothing from dev/ or test/." };

export default defineConfig(
  { ignores: ["dist"] },
  js.configs.recommended,
  typescript.configs.recommended,
  {
    files: ["index.ts", "{cli,components,operator}/**/*.ts"],
    extends: [typescript.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      complexity: ["error", { max: 10, variant: "modified" }],
      eqeqeq: "error",
      "max-depth": ["error", 3],
      "max-lines": ["error", 300],
      "max-params": ["error", 4],
      "max-statements": ["error", 20],
      "no-console": "error",
      "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }],
      "@typescript-eslint/no-unused-vars": ["error", { ignoreRestSiblings: true }],
      ...forbid(development),
    },
  },
  {
    files: ["operator/**/*.ts"],
    rules: forbid(development, {
      group: ["@pulumi/*", "**/components/**"],
      message: "operator/ runs in the cluster, without Pulumi.",
    }),
  },
  {
    files: ["components/**/*.ts"],
    rules: forbid(development, {
      regex: "operator/(main|runtime/|.*/(controller|server)$)",
      message: "components/ may import only the pure modules of operator/ and its API client.",
    }),
  },
  { files: ["cli/*/main.ts"], rules: { "no-console": "off" } },
  {
    files: ["**/*.cjs"],
    languageOptions: { sourceType: "commonjs", globals: { __dirname: "readonly", process: "readonly" } },
    rules: { "@typescript-eslint/no-require-imports": "off" },
  },
  {
    files: ["test/**/*.ts"],
    rules: {
      "@typescript-eslint/no-explicit-any": "off",
      "@typescript-eslint/no-unused-vars": ["error", { ignoreRestSiblings: true }],
    },
  },
);
