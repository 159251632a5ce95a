import { isDeepStrictEqual } from "node:util";
import type { z } from "zod";
import { parseStackConfig } from "../../components/config/parse-stack-config";
import { InvalidInput, orInvalid } from "../../operator/api/invalid-input";
import { mergeTrees, type Tree } from "../../operator/api/tree";
import { flag } from "./value-types";
import { isBlank, type Values } from "./values";

function parseDraft(config: Tree): unknown {
  const entries = Object.entries<unknown>({ cluster: { context: "any" }, ...config });
  const texts = entries.map(
    ([key, value]) => [key, typeof value === "string" ? value : JSON.stringify(value)] as const,
  );
  return orInvalid(() => parseStackConfig({ values: Object.fromEntries(texts), secretKeys: [] }));
}

/** A stack config that is built key by key, and is valid after each step. */
export class Draft {
  config: Tree = {};
  readonly notes: string[] = [];

  constructor(readonly values: Values) {}

  /**
   * Sets a key, even to its default. An invalid value is an error, because without the key the stack would serve
   * different applications.
   */
  require(source: string, key: string, value: unknown): void {
    const next = this.with(key, value);
    const result = parseDraft(next);
    if (result instanceof InvalidInput) this.values.problems.push({ path: source, message: `gives ${result.message}` });
    else this.config = next;
  }

  /**
   * Sets a key unless that changes nothing. A value that the chart allows but the stack rejects is left out, with a
   * note.
   */
  offer(source: string, key: string, value: unknown): void {
    if (value === undefined) return;
    const next = this.with(key, value);
    const result = parseDraft(next);
    if (result instanceof InvalidInput) this.notes.push(`${source} is left out, as ${result.message}`);
    else if (!isDeepStrictEqual(result, parseDraft(this.config))) this.config = next;
  }

  /** Copies a chart value to `key` and returns it. `sources` lists the value's paths, the current chart's first. */
  copy<Value>(sources: readonly string[], key: string, schema: z.ZodType<Value>): Value | undefined {
    const value = this.values.take(sources, schema);
    if (isBlank(value)) return undefined;
    this.offer(this.values.keyAmong(sources), key, value);
    return value;
  }

  /** Reads a boolean value. In Helm, null removes the chart's default, so null means false. */
  isOn(sources: readonly string[], byDefault: boolean): boolean {
    const isRemoved = this.values.peek(this.values.keyAmong(sources)) === null;
    return this.values.take(sources, flag) ?? (byDefault && !isRemoved);
  }

  /** Marks values as handled. Use it for those under a disabled feature, which the chart did not read either. */
  ignore(...paths: string[]): void {
    for (const path of paths) this.values.taken.add(path);
  }

  private with(key: string, value: unknown): Tree {
    const change = key.split(".").reduceRight<unknown>((inner, name) => ({ [name]: inner }), value);
    return mergeTrees(this.config, change) as Tree;
  }
}
