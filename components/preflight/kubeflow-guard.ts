import * as pulumi from "@pulumi/pulumi";
import type { OperatorSettings } from "../../operator/api/install/settings";
import { InvalidInput } from "../../operator/api/invalid-input";
import { KubeClient } from "../../operator/kube/client";
import { surveyKubeflow } from "./kubeflow/survey";

/** Throws InvalidInput while Kubeflow's operator would act on the same jobs, or the stack would overwrite its objects. */
export async function checkNoRival(client: KubeClient, settings: OperatorSettings): Promise<void> {
  // Other API groups, labels and names: the two never meet.
  if (settings.groupPrefix) return;
  const { problems, warnings } = await surveyKubeflow(client, settings);
  for (const warning of warnings) await pulumi.log.warn(warning);
  if (problems.length > 0) throw new InvalidInput(problems);
}
