import * as pulumi from "@pulumi/pulumi";
import { readDefaults, type RawConfig } from "./parse-stack-config";

/** Every key of this project, known or not, so that a misspelt one is noticed. */
export function readStackConfig(): RawConfig {
  const prefix = `${pulumi.getProject()}:`;
  const entries = Object.entries(pulumi.runtime.allConfig()).filter(([key]) => key.startsWith(prefix));
  // The SDK reads the same variable, but does not publish what it finds there.
  const secrets = JSON.parse(process.env.PULUMI_CONFIG_SECRET_KEYS ?? "[]") as string[];
  const values = Object.fromEntries(entries.map(([key, value]) => [key.slice(prefix.length), value]));
  return {
    values,
    secretKeys: secrets.filter((key) => key.startsWith(prefix)).map((key) => key.slice(prefix.length)),
    defaults: values.defaults && readDefaults(values.defaults),
  };
}
