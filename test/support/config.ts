import { platformConfigOf } from "../../components/config/entries";
import { operatorSettings } from "../../components/config/operator-settings";
import { parseStackConfig } from "../../components/config/parse-stack-config";

/** Parses a stack config, handed over as Pulumi would. */
export function parseConfig(config: object, secretKeys: string[] = []) {
  const entries = Object.entries({ cluster: { context: "sandbox" }, ...config });
  const values = entries.map(([key, value]) => [key, typeof value === "string" ? value : JSON.stringify(value)]);
  return parseStackConfig({ values: Object.fromEntries(values), secretKeys });
}

export const settingsFor = (config: object = {}) => operatorSettings(platformConfigOf(parseConfig(config)));
