import { stringify } from "yaml";
import { matching } from "../../operator/api/fields";
import { InvalidInput, parseInput } from "../../operator/api/invalid-input";
import { distinctProblems } from "../../operator/api/problem";
import { Draft } from "./draft";
import { convertJobAccount, convertNamespaces, convertSchedulers } from "./jobs";
import { leftovers } from "./leftovers";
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
  /** What did not carry over as it was. */
  readonly notes: readonly string[];
}

/** Turns the values of Kubeflow's chart into stack config. Throws InvalidInput with every value that is wrong. */
export function convertValues(files: readonly ValuesFile[], { release, namespace }: Release = {}): Conversion {
  if (release !== undefined) parseInput(releaseName, release, { root: "--release" });
  const values = new Values(files);
  const draft = new Draft(values);
  if (namespace !== undefined) draft.require("--namespace", "namespace", namespace);
  convertNamespaces(draft);
  convertJobAccount(draft, release);
  // Metrics come first, as chart 1 serves its webhook on the port that is the default of ours.
  for (const convert of [convertOperator, convertMetrics, convertWebhook, convertUi, convertSchedulers]) convert(draft);
  if (values.problems.length > 0) throw new InvalidInput(distinctProblems(values.problems));

  const config = Object.fromEntries(Object.entries(draft.config).map(([key, value]) => [`${PROJECT}:${key}`, value]));
  return {
    // Under YAML 1.1, text such as "on" is quoted, and so stays text for any reader.
    stackFile: stringify({ config }, { version: "1.1", aliasDuplicateObjects: false, lineWidth: 0 }),
    notes: [...draft.notes, ...leftovers(values)],
  };
}
