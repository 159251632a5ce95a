// Checks the types inside an opaque Kubernetes value without converting anything. A schema would drop nulls and quote
// numbers, which would change both the meaning of a patch and the hashes of stored specs.
import type { z } from "zod";
import { kubernetesType } from "./fields";
import { isTree } from "./tree";

/** A single value, a list of one shape, or a map with the shapes of some fields. Any field may be null or absent. */
export type Shape = "scalar" | readonly [Shape] | { readonly [field: string]: Shape };

/** In the shape of a map, this key stands for all of its fields. */
export const EVERY_FIELD = "*";

interface ShapeOptions {
  /** A strategic merge patch may delete any field with `$patch`, and its list items that are not maps are skipped. */
  readonly isPatch?: boolean;
}

interface Mismatch {
  readonly path: (string | number)[];
  readonly input: unknown;
  readonly message: string;
}

const isListShape = (shape: Shape): shape is readonly [Shape] => Array.isArray(shape);

function findMismatches(input: unknown, shape: Shape, path: Mismatch["path"], options: ShapeOptions): Mismatch[] {
  const mismatch = (message: string): Mismatch[] => [{ path, input, message }];
  if (shape === "scalar") return typeof input === "object" ? mismatch("is a list or a map: write a single value") : [];
  if (isListShape(shape)) {
    if (!Array.isArray(input)) return mismatch("is not a list");
    return input.flatMap((item, index) =>
      options.isPatch && !isTree(item) ? [] : findMismatches(item, shape[0], [...path, index], options),
    );
  }
  if (!isTree(input)) return mismatch("is not a map");
  return Object.entries(input).flatMap(([field, value]) => {
    const inner = Object.hasOwn(shape, field) ? shape[field] : shape[EVERY_FIELD];
    return inner && !isUnset(value, options) ? findMismatches(value, inner, [...path, field], options) : [];
  });
}

function isUnset(value: unknown, { isPatch = false }: ShapeOptions): boolean {
  return value === null || value === undefined || (isPatch && isTree(value) && value.$patch === "delete");
}

/** Returns a refinement that reports each part of a value that does not have the shape. */
export function hasShape(shape: Shape, options: ShapeOptions = {}): (value: unknown, context: z.RefinementCtx) => void {
  return (value, context) => {
    for (const mismatch of findMismatches(value, shape, [], options)) context.addIssue({ code: "custom", ...mismatch });
  };
}

/** Returns an opaque schema for a Kubernetes type, of which our own code reads the parts that `shape` names. */
export function shapedType<Type>(shape: Shape, options?: ShapeOptions): z.ZodType<Type> {
  return kubernetesType<Type>().superRefine(hasShape(shape, options));
}
