import { toTimestamp } from "../../../api/condition";
import { CONFIG_MAP, POD } from "../../../api/kinds";
import { ANNOTATIONS } from "../../../api/labels";
import { withoutArchive } from "../../../core/fast-start";
import { driverConfigMapName, executorTemplateIn, TEMPLATE_KEY } from "../../../core/submission";
import type { Runtime } from "../../../runtime/cache";
import type { TrackedPod } from "../decide/pods";

/**
 * Has Spark create executors without the fast-start archive. Spark reads the template for each executor that it creates,
 * and replaces a deleted one without counting a failure.
 */
export async function replaceExecutors(
  { client, now }: Runtime,
  driver: TrackedPod,
  stuck: readonly TrackedPod[],
): Promise<void> {
  const ref = { namespace: driver.metadata.namespace, name: driverConfigMapName(driver.submissionId!) };
  const template = executorTemplateIn((await client.get(CONFIG_MAP, ref)) ?? {});
  if (!template) return;
  const data = { [TEMPLATE_KEY]: JSON.stringify(withoutArchive(template, client)) };
  await client.mergePatch(CONFIG_MAP, ref, { data });
  const annotations = { [ANNOTATIONS.refreshed]: toTimestamp(now()) };
  await client.mergePatch(POD, driver.metadata, { metadata: { annotations } });
  for (const { metadata } of stuck) await client.delete(POD, metadata);
}
