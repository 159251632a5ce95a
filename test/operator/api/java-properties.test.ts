import fc from "fast-check";
import { formatProperties, parseProperties } from "../../../operator/api/java-properties";

const text = fc.string({
  unit: fc.oneof(fc.constantFrom(..."\\=:#! \t\n\r\f\0u\u2028", "\ud800"), fc.string({ unit: "binary", maxLength: 1 })),
});

test("any text survives the file, on one line for each property", async () => {
  await fc.assert(
    fc.property(fc.array(fc.tuple(text, text)), (entries) => {
      const properties = new Map(entries);
      const file = Buffer.from(formatProperties(properties)).toString();
      expect(parseProperties(file)).toEqual(properties);
      expect(file.split(/[\r\n]/)).toHaveLength(properties.size + 1);
    }),
    { seed: 1, numRuns: 300 },
  );
});

test("escapes as Java does, and sorts", () => {
  const file = formatProperties([
    ["z", " a b:c=d\\e é#\n"],
    ["a key", "\u0001"],
  ]);
  expect(file).toBe("a\\ key=\\u0001\nz=\\ a b\\:c\\=d\\\\e é\\#\\n\n");
});

test("reads a file as people write it", () => {
  const lines = [
    "# comment \\",
    "  a   1",
    "b = two words",
    "! comment",
    "c:x,\\",
    "    y",
    "",
    "d=\\u00e9\\\\",
    "e",
    "f=\\",
  ];
  expect(Object.fromEntries(parseProperties(lines.join("\r\n")))).toEqual({
    a: "1",
    b: "two words",
    c: "x,y",
    d: "é\\",
    e: "",
    f: "",
  });
});
