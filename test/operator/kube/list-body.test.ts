import fc from "fast-check";
import { Readable } from "node:stream";
import { readListBody } from "../../../operator/kube/list-body";

const text = fc.string({ unit: fc.constantFrom(...'"\\{}[],€a') });
const item = fc.dictionary(text, fc.oneof(text, fc.jsonValue()));

test("a list gives its items and metadata, whatever they hold and wherever the chunks end", () =>
  fc.assert(
    fc.asyncProperty(
      fc.array(item),
      text,
      fc.integer({ min: 1, max: 99 }),
      fc.boolean(),
      async (items, token, size, isLast) => {
        const metadata = { resourceVersion: "7", continue: token };
        const body = Buffer.from(JSON.stringify(isLast ? { metadata, items } : { items, metadata }));
        const chunks = Array.from({ length: Math.ceil(body.length / size) }, (_, at) =>
          body.subarray(at * size, (at + 1) * size),
        );
        const seen: unknown[] = [];
        expect(await readListBody(Readable.from(chunks), (each) => seen.push(each))).toEqual(metadata);
        expect(JSON.stringify(seen)).toBe(JSON.stringify(items));
      },
    ),
    { seed: 1 },
  ));

test("a body that is cut short is an error, and not a shorter list", () =>
  expect(
    readListBody(Readable.from([Buffer.from('{"metadata":{},"items":[{},{')]), () => undefined),
  ).rejects.toThrow());
