const project = (displayName, testMatch, rest = {}) => ({
  displayName,
  testMatch,
  transform: { "\\.ts$": ["ts-jest", { diagnostics: false }] },
  ...rest,
});

/** Cluster tests are filed by behaviour. A word before `.test.ts` in a file's name says when it runs. */
const named = (when) => [`<rootDir>/test/cluster/*/*.${when}.test.ts`];

const onCluster = { globalSetup: "<rootDir>/test/support/install-platform.ts" };

export default {
  testTimeout: 300_000,
  projects: [
    project("unit", ["<rootDir>/test/{operator,components,cli}/**/*.test.ts"]),
    project("cluster", ["<rootDir>/test/cluster/*/+([a-z0-9-]).test.ts"], onCluster),
    project("slow", named("slow"), onCluster),
    // Slow tests that use nothing of the stack `local`, not even its CRDs, and so run beside the others.
    project("apart", named("apart")),
    // These need the whole machine, or pause a part of the cluster.
    project("alone", named("alone")),
    // Long matrices, which CI leaves out.
    project("full", named("full"), onCluster),
  ],
};
