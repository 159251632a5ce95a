import { isDeepStrictEqual } from "node:util";
import type { z } from "zod";
import { parseStackConfig } from "../../components/config/parse-stack-config";
import { InvalidInput, orInvalid } from "../../operator/api/invalid-input";
import { mergeTrees, type Tree } from "../../operator/api/tree";
import { flag } from "./value-types";
import { isBlank, type Values } from "./values";

function parsed(config: Tree): unknown {
  const entries = Object.entries<unknown>({ cluster: { context: "any" }, ...config });
  const texts = entries.map(
    ([key, value]) => [key, typeof value === "string" ? value : JSON.stringify(value)] as const,
  );
  return orInvalid(() => parseStackConfig({ values: Object.fromEntries(texts), secretKeys: [] }));
}

/** Stack config that grows key by key, and is valid after each. */
export class Draft {
  config: Tree = {};
  readonly notes: string[] = [];

  constructor(readonly values: Values) {}

  /** Sets a key even to its default. The stack would serve other jobs without it, so a refusal is an error. */
  require(source: string, key: string, value: unknown): void {
    const next = this.with(key, value);
    const result = parsed(next);
    if (result instanceof InvalidInput) this.values.problems.push({ path: source, message: `gives ${result.message}` });
    else this.config = next;
  }

  /** Sets a key unless that changes nothing. What the chart allows and the stack does not is left out, with a note. */
  offer(source: string, key: string, value: unknown): void {
    if (value === undefined) return;
    const next = this.with(key, value);
    const result = parsed(next);
    if (result instanceof InvalidInput) this.notes.push(`${source} is left out, as ${result.message}`);
    else if (!isDeepStrictEqual(result, parsed(this.config))) this.config = next;
  }

  /** `sources` are the value's spellings, the present chart's first. Gives the value. */
  copy<Value>(sources: readonly string[], key: string, schema: z.ZodType<Value>): Value | undefined {
    const value = this.values.take(sources, schema);
    if (isBlank(value)) return undefined;
    this.offer(this.values.keyAmong(sources), key, value);
    return value;
  }

  /** A null removes the chart's default, and so turns a switch off. */
  isOn(sources: readonly string[], byDefault: boolean): boolean {
    const isRemoved = this.values.peek(this.values.keyAmong(sources)) === null;
    return this.values.take(sources, flag) ?? (byDefault && !isRemoved);
  }

  /** For values below a switch that is off, which the chart did not read either. */
  ignore(...paths: string[]): void {
    for (const path of paths) this.values.taken.add(path);
  }

  private with(key: string, value: unknown): Tree {
    const change = key.split(".").reduceRight<unknown>((inner, name) => ({ [name]: inner }), value);
    return mergeTrees(this.config, change) as Tree;
  }
}
