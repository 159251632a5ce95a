import * as pulumi from "@pulumi/pulumi";
import { InvalidInput } from "../operator/api/invalid-input";
import type { OperatorSettings } from "../operator/settings";
import { surveyKubeflow } from "./kubeflow/survey";
import { connect, type Connection } from "./providers/connect";

/** Throws InvalidInput while Kubeflow's operator would act on the same jobs, or the stack would overwrite its objects. */
export async function checkNoRival(connection: Connection, settings: OperatorSettings): Promise<void> {
  // Other API groups, labels and names: the two never meet.
  if (settings.groupPrefix) return;
  const { problems, warnings } = await surveyKubeflow(await connect(connection), settings);
  for (const warning of warnings) await pulumi.log.warn(warning);
  if (problems.length > 0) throw new InvalidInput(problems);
}
