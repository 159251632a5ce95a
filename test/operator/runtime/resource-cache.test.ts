import { SPARK_APPLICATION } from "../../../operator/api/spark-application/kind";
import { ResourceCache } from "../../../operator/runtime/resource-cache";

const object = (name: string, uid: string, version: number, spec = {}): any => ({
  metadata: { namespace: "jobs", name, uid, resourceVersion: String(version) },
  spec,
});

function cacheOf(budget = 1e6) {
  const cache = new ResourceCache({ kind: SPARK_APPLICATION, groupPrefix: undefined, budget, summarise: () => ({}) });
  const changes: string[] = [];
  cache.onChange(({ view: { json }, deleted }) =>
    changes.push(`${deleted ? "deleted" : "put"} ${json && JSON.parse(json).metadata.uid}`),
  );
  const whole = () => [...cache.values()].filter(({ json }) => json).map(({ metadata }) => metadata.name);
  return { cache, changes, whole };
}

test("an object that is replaced under its name is reported whole as deleted", () => {
  const { cache, changes } = cacheOf();
  cache.put(object("a", "first", 1));
  cache.put(object("a", "second", 2));
  expect(changes).toEqual(["put first", "deleted first", "put second"]);
});

test("a version that is no newer changes nothing, and versions compare as numbers", () => {
  const { cache, changes } = cacheOf();
  for (const version of [9, 10, 10, 9]) cache.put(object("a", "first", version));
  expect([changes.length, cache.get({ namespace: "jobs", name: "a" })!.metadata.resourceVersion]).toEqual([2, "10"]);
});

test("the budget keeps the objects that changed last, and never a bulky one", () => {
  const { cache, whole } = cacheOf(2500);
  const spec = { text: "x".repeat(1000) };
  for (const [version, name] of ["a", "b", "a", "c"].entries()) cache.put(object(name, name, version + 1, spec));
  expect(cache.put(object("d", "d", 9, { text: "x".repeat(70_000) })).isBulky).toBe(true);
  expect(whole()).toEqual(["a", "c"]);
});

test("a replaced object gives its share of the budget back", () => {
  const { cache, whole } = cacheOf(2500);
  const spec = { text: "x".repeat(1000) };
  cache.put(object("kept", "kept", 1, spec));
  for (let version = 2; version < 20; version++) cache.put(object("a", `uid-${version}`, version, spec));
  expect(whole()).toEqual(["kept", "a"]);
});
