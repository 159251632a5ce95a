import { setupEntriesOf } from "../../../components/config/setup-entries";
import { parseConfig } from "../../support/config";

const after = (...jobs: string[]) => ({ script: "true", waitFor: { jobs } });

test("a Job comes after those of its namespace that it waits for", () => {
  const config = parseConfig({
    setupJobs: {
      last: after("middle"),
      middle: after("spark-ks-user", "foreign"),
      apart: { ...after("last"), namespace: "other" },
    },
    keystoneUsers: { spark: {} },
  });
  expect(setupEntriesOf(config).map(({ name, after }) => [name, after.map(({ name }) => name)])).toEqual([
    ["spark-ks-user", []],
    ["middle", ["spark-ks-user"]],
    ["last", ["middle"]],
    ["apart", []],
  ]);
});

test.each([
  [{ setupJobs: { a: {} } }, "setupJobs.a.script is required, unless"],
  [{ setupJobs: { a: { scirpt: "x" } } }, 'did you mean "script"?'],
  [{ setupJobs: { a: { scriptFrom: { key: "k" } } } }, "setupJobs.a.scriptFrom needs either configMap or secret"],
  [{ setupJobs: { a: { script: "x", fatalExitCodes: [2] } } }, 'a.restartPolicy: "OnFailure" rules out fatalExitCodes'],
  [{ setupJobs: { a: after("b"), b: after("a") } }, "setupJobs.a.waitFor.jobs makes a cycle (a → b → a)"],
  [{ setupJobs: { "a-ks-user": after() }, keystoneUsers: { a: {} } }, "also reserves the Job default/a-ks-user"],
  [{ keystoneUsers: { a: { user: "Spark" } } }, 'keystoneUsers.a.user: "Spark" cannot name a Job'],
  [{ keystoneUsers: { ["a".repeat(56)]: {} } }, "cannot name a Job"],
  [{ keystoneUsers: { a: { roles: "member," } } }, `keystoneUsers.a.roles[1]: "" is not a role's name`],
])("%j is refused", (config, message) => expect(() => parseConfig(config)).toThrow(message));

test("a secret has no place in a Job's spec", () => {
  expect(() => parseConfig({ setupJobs: { a: after() } }, ["setupJobs"])).toThrow("setupJobs holds a secret");
});
