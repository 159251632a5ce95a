import fc from "fast-check";
import { parseRequirements, placeOf } from "../../../../operator/core/dependencies";
import { holds } from "../../../support/property";

test.each<[string, string | undefined, string, boolean]>([
  ["pandas", "pandas", "network", false],
  ["Python_DateUtil == 2.9.0.post0", "python-dateutil", "network", true],
  ["pandas==2.*", "pandas", "network", false],
  ["pandas>=2,<3", "pandas", "network", false],
  ['pandas[parquet] ==2.3.3 ; python_version < "3.13"', "pandas", "network", true],
  ["six==1.17.0 --hash=sha256:abc --hash=sha256:def", "six", "network", true],
  ["lib @ https://example.com/lib-1-py3-none-any.whl", "lib", "network", true],
  ["lib @ git+https://example.com/lib.git@main", "lib", "network", false],
  ["lib @ file:///mnt/lib-1-py3-none-any.whl", "lib", "pod", true],
  ["https://example.com/lib-1.tar.gz", undefined, "network", true],
  ["lib-1-py3-none-any.whl", undefined, "code", true],
  ["wheels/lib-1-py3-none-any.whl[extra]", undefined, "code", true],
  ["./libs/common", undefined, "code", false],
  [".", undefined, "code", false],
  ["-e libs/common", undefined, "code", false],
  ["-r base.txt", undefined, "code", false],
  ["-cconstraints.txt", undefined, "code", true],
  ["--find-links=/mnt/wheels", undefined, "pod", true],
  ["--pre -i https://example.com/simple -f './my wheels'", undefined, "code", true],
  ["lib @ ${LIB_URL}", "lib", "network", false],
  ["--index-url ${INDEX}", undefined, "network", true],
  ["--require-hashes", undefined, "network", true],
  ["pandas 2", undefined, "network", false],
])("%s names %s, from the %s, and is pinned: %s", (line, name, place, isPinned) => {
  const [requirement] = parseRequirements([line]);
  expect([requirement.name, placeOf(requirement), requirement.isPinned]).toEqual([name, place, isPinned]);
});

test("a whole file as one item gives the same as its clean lines", () => {
  const file = "# Pinned\r\n\r\nsix==1.17.0 \\\r\n--hash=sha256:abc  # via x\r\n  pandas\r\n";
  expect(parseRequirements([file])).toEqual(parseRequirements(["six==1.17.0 --hash=sha256:abc", "pandas"]));
});

test("the lines that are read give the same when they are read again", () =>
  holds(
    fc.property(fc.array(fc.string({ unit: fc.constantFrom(..."ab1 \t#=<-./@;[]\n") })), (items) => {
      const once = parseRequirements(items);
      expect(parseRequirements(once.map(({ line }) => line))).toEqual(once);
    }),
  ));
