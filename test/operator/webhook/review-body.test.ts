import fc from "fast-check";
import { checkSpecSize } from "../../../operator/api/spec-size";
import { isSafeToParse } from "../../../operator/webhook/review-body";
import { holds } from "../../support/property";

const nested = (depth: number, core: unknown): unknown => (depth === 0 ? core : [nested(depth - 1, core)]);

test("only nesting counts, whatever brackets and quotes the text holds", () =>
  holds(
    fc.property(fc.string({ unit: fc.constantFrom(...'[]{}"\\a') }), fc.nat(200), (text, depth) => {
      expect(isSafeToParse(Buffer.from(JSON.stringify([text, nested(depth, text)])))).toBe(depth < 100);
    }),
  ));

test("a spec's limits are named", () => {
  expect(() => checkSpecSize(nested(33, 1))).toThrow("nested deeper than the limit of 32");
  expect(() => checkSpecSize(Array(20_000).fill(1))).toThrow("more than the limit of 20000 values");
  expect(() => checkSpecSize([nested(31, 1), Array(19_000).fill(1)])).not.toThrow();
});
