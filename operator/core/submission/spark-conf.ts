import { mentioning, type Message } from "../../api/problem";
import { parseFlag } from "../../api/spark-properties";
import type { Findings } from "./findings";

const MAX_JAVA_INT = 2 ** 31 - 1;
/** Matches numbers, sizes and flags. Other values, such as Java options or URLs, may contain a credential. */
const SAFE_TO_SHOW = /^(\d{1,6}(\.\d+)?[a-z]{0,3}|true|false)$/i;

/** The deprecated keys that Spark still reads when it sizes a pod. */
const ALIASES = new Map([
  ["spark.driver.memoryOverhead", "spark.yarn.driver.memoryOverhead"],
  ["spark.executor.memoryOverhead", "spark.yarn.executor.memoryOverhead"],
  ["spark.memory.offHeap.enabled", "spark.unsafe.offHeap"],
]);

interface Property {
  readonly value: string;
  /** Where the user set the property, for messages. Properties that the operator adds have no origin. */
  readonly origin?: string;
}

/** The Spark properties of one submission. The validating getters report a malformed value and treat it as unset. */
export class SparkConf {
  private readonly properties = new Map<string, Property>();

  constructor(private readonly findings: Findings) {}

  has(key: string): boolean {
    return this.properties.has(key);
  }

  get(key: string): string | undefined {
    return this.properties.get(key)?.value;
  }

  /** Returns the key under which Spark finds a property: its own, or else a deprecated one that is set. */
  keyOrAlias(key: string): string {
    const alias = ALIASES.get(key);
    return alias && !this.has(key) && this.has(alias) ? alias : key;
  }

  keys(): string[] {
    return [...this.properties.keys()];
  }

  entries(): [string, string][] {
    return this.withPrefix("");
  }

  /** Returns the properties under a prefix, with the prefix removed from their keys. */
  withPrefix(prefix: string): [string, string][] {
    const found: [string, string][] = [];
    this.properties.forEach(({ value }, key) => {
      if (key.startsWith(prefix)) found.push([key.slice(prefix.length), value]);
    });
    return found;
  }

  /** Returns a copy with only these properties, which reports to the same findings. */
  pick(keys: readonly string[]): SparkConf {
    const picked = new SparkConf(this.findings);
    for (const key of keys) picked.set(key, this.get(key)!, this.properties.get(key)!.origin);
    return picked;
  }

  /** Sets a property without a warning. The property keeps its previous origin unless a new one is given. */
  set(key: string, value: string, origin = this.properties.get(key)?.origin): void {
    this.properties.set(key, { value, origin });
  }

  setDefault(key: string, value: string): void {
    if (!this.has(key)) this.set(key, value);
  }

  /** Sets a property from a field of the spec, if the field is set, and warns when that replaces another value. */
  override(key: string, value: string | number | boolean | undefined, field: string): void {
    if (value === undefined) return;
    if (this.has(key) && this.get(key) !== String(value)) this.warn(key, mentioning`is overridden by ${field}`);
    this.set(key, String(value), field);
  }

  /** Sets a property that only the operator may set, and warns if that replaces a different value. */
  reserve(key: string, value: string): void {
    if (this.has(key) && this.get(key) !== value) this.warn(key, "is overridden by the operator: remove it");
    this.properties.set(key, { value });
  }

  delete(key: string): void {
    this.properties.delete(key);
  }

  /** Removes a property, with a warning if it was set. */
  drop(key: string, reason: Message): void {
    if (this.has(key)) this.warn(key, reason);
    this.delete(key);
  }

  originOf(key: string): string {
    return this.properties.get(key)?.origin ?? sparkConfPath(key);
  }

  warn(key: string, remedy: Message): void {
    const value = this.get(key) ?? "";
    this.findings.warn(this.originOf(key), SAFE_TO_SHOW.test(value) ? value : undefined, remedy);
  }

  refuse(key: string, remedy: Message): void {
    this.findings.refuse(this.originOf(key), this.get(key), remedy);
  }

  /** Returns the trimmed value if it is valid. Otherwise reports an error and returns undefined. */
  checked(key: string, isValid: (value: string) => boolean, remedy: Message): string | undefined {
    const value = this.get(key)?.trim();
    if (value === undefined || isValid(value)) return value;
    this.refuse(key, remedy);
    return undefined;
  }

  oneOf(key: string, allowed: readonly string[]): string | undefined {
    const value = this.get(key);
    if (value === undefined || allowed.includes(value)) return value;
    this.refuse(key, `is not allowed: use ${allowed.map((it) => `"${it}"`).join(", ")}`);
    return undefined;
  }

  flag(key: string): boolean | undefined {
    return parseFlag(this.checked(key, (it) => parseFlag(it) !== undefined, "is neither true nor false"));
  }

  integer(key: string, minimum: number, maximum = MAX_JAVA_INT): number | undefined {
    if (!this.has(key)) return undefined;
    const value = this.checked(
      key,
      (it) => /^[-+]?\d+$/.test(it) && Number(it) >= minimum && Number(it) <= maximum,
      `is not a whole number ${maximum === MAX_JAVA_INT ? `of at least ${minimum}` : `from ${minimum} to ${maximum}`}`,
    );
    return value === undefined ? undefined : Number(value);
  }

  list(key: string): string[] {
    return splitList(this.get(key));
  }
}

export function splitList(value = ""): string[] {
  return value.split(",").flatMap((item) => item.trim() || []);
}

export function sparkConfPath(key: string): string {
  return entryPath("spec.sparkConf", key);
}

export function entryPath(map: string, key: string): string {
  return `${map}[${JSON.stringify(key)}]`;
}
