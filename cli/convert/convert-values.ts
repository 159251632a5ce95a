import { stringify } from "yaml";
import { matching } from "../../operator/api/fields";
import { InvalidInput, parseInput } from "../../operator/api/invalid-input";
import { distinctProblems } from "../../operator/api/problem";
import { Draft } from "./draft";
import { convertSparkAccount, convertNamespaces, convertSchedulers } from "./jobs";
import { describeLeftovers } from "./leftovers";
import { convertMetrics, convertOperator, convertUi, convertWebhook } from "./operator-keys";
import { Values, type ValuesFile } from "./values";

const PROJECT = "spark-operator";

const releaseName = matching(
  /^[a-z0-9]([-a-z0-9.]{0,51}[a-z0-9])?$/,
  "is not the name of a release: take it from `helm list --all-namespaces`",
);

export interface Release {
  readonly release?: string;
  readonly namespace?: string;
}

export interface Conversion {
  /** The text of a stack file, which lacks only `cluster`. */
  readonly stackFile: string;
  /** Notes on the values that were dropped or changed in the conversion. */
  readonly notes: readonly string[];
}

/** Turns the values of Kubeflow's chart into stack config. Throws InvalidInput with every value that is wrong. */
export function convertValues(files: readonly ValuesFile[], { release, namespace }: Release = {}): Conversion {
  if (release !== undefined) parseInput(releaseName, release, { root: "--release" });
  const values = new Values(files);
  const draft = new Draft(values);
  if (namespace !== undefined) draft.require("--namespace", "namespace", namespace);
  convertNamespaces(draft);
  convertSparkAccount(draft, release);
  // Metrics are converted before the webhook, because chart 1.x serves its webhook on our default metrics port.
  for (const convert of [convertOperator, convertMetrics, convertWebhook, convertUi, convertSchedulers]) convert(draft);
  if (values.problems.length > 0) throw new InvalidInput(distinctProblems(values.problems));

  const config = Object.fromEntries(Object.entries(draft.config).map(([key, value]) => [`${PROJECT}:${key}`, value]));
  return {
    // YAML 1.1 output quotes strings such as "on", so that no parser reads them as booleans.
    stackFile: stringify({ config }, { version: "1.1", aliasDuplicateObjects: false, lineWidth: 0 }),
    notes: [...draft.notes, ...describeLeftovers(values)],
  };
}
