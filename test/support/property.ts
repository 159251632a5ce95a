import fc from "fast-check";

/** Seeded, so that a failure repeats. */
export const holds = (property: fc.IProperty<any>) => fc.assert(property, { seed: 20_261_225, numRuns: 200 });
