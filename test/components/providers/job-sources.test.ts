import { changedSources, checksumsOf, sourcesOf } from "../../../components/providers/job-sources";

const checksums = (uid: string, data: object, keys?: string[]) =>
  checksumsOf([{ kind: "Secret", name: "a", keys, object: { metadata: { uid }, data } as any }]);

test("a Job's sources are what its variables and volumes name, but not its own script", () => {
  const container = {
    env: [{ name: "A" }, { name: "B", valueFrom: { secretKeyRef: { name: "tls", key: "token" } } }],
    envFrom: [{ configMapRef: { name: "settings" } }],
  };
  const volumes = [{ secret: { secretName: "tls", items: [{ key: "ca.crt" }] } }, { configMap: { name: "own" } }];
  const job: any = { spec: { template: { spec: { containers: [container], volumes } } } };
  expect(sourcesOf(job, ["ConfigMap/own"])).toEqual([
    { kind: "Secret", name: "tls", keys: ["token", "ca.crt"] },
    { kind: "ConfigMap", name: "settings" },
  ]);
});

test("a Secret's checksum is salted", () => {
  expect(checksums("one", { key: "x" })).not.toEqual(checksums("other", { key: "x" }));
});

test("only a key that is used counts as a change, and a Secret that is gone does not", () => {
  const before = checksums("uid", { ca: "1", leaf: "1" }, ["ca"]);
  expect(changedSources(before, checksums("uid", { ca: "1", leaf: "2" }, ["ca"]))).toEqual([]);
  expect(changedSources(before, checksums("uid", { ca: "2", leaf: "1" }, ["ca"]))).toEqual(["Secret/a"]);
  expect(changedSources(before, {})).toEqual([]);
});
