// The pages of schedules, and of Connect and history servers.
import { Hono } from "hono";
import type { StoredMeta } from "../api/kinds";
import { keyOf } from "../runtime/keys";
import { newestFirst } from "./data/job-list";
import type { Viewer } from "./data/viewer";
import type { Attempt } from "./data/views";
import { Refusal } from "./http/refusal";
import { schedulePage, schedulesPage } from "./pages/schedules";
import { serversPage } from "./pages/servers";
import { refIn, type Env, type Portal } from "./request";

function byName<View extends { metadata: StoredMeta }>(views: View[]): View[] {
  return views.sort((left, right) => (keyOf(left.metadata) < keyOf(right.metadata) ? -1 : 1));
}

/** Returns the runs of each schedule, by its key, newest first. A run counts once, however many attempts it took. */
async function runsBySchedule(viewer: Viewer): Promise<Map<string, Attempt[]>> {
  const runs = await viewer.jobs(({ schedule }) => schedule !== undefined);
  return Map.groupBy(runs.sort(newestFirst), ({ namespace, schedule }) => keyOf({ namespace, name: schedule }));
}

export function scheduleRoutes(portal: Portal): Hono<Env> {
  const { catalog } = portal;
  return new Hono<Env>()
    .get("/schedules", async (context) => {
      const { viewer, site } = context.var;
      const schedules = byName(await viewer.filter("listSchedules", catalog.schedules.values()));
      return context.html(schedulesPage(site, schedules, await runsBySchedule(viewer)));
    })
    .get("/schedules/:namespace/:name", async (context) => {
      const { viewer, site } = context.var;
      const ref = refIn(context);
      await viewer.require("getSchedule", ref);
      const schedule = catalog.schedules.get(ref);
      if (!schedule)
        throw new Refusal(404, "No such schedule", `The namespace ${ref.namespace} has no schedule named ${ref.name}.`);
      const isOwn = (each: Attempt): boolean => each.namespace === ref.namespace && each.schedule === ref.name;
      const runs = (await viewer.jobs(isOwn)).sort(newestFirst);
      const records = await viewer.records(ref.namespace, isOwn);
      return context.html(schedulePage(site, schedule, runs, records));
    })
    .get("/servers", async (context) => {
      const { viewer, site } = context.var;
      const connects = byName(await viewer.filter("listConnects", catalog.connects.values()));
      const historyServers = byName(await viewer.filter("listHistoryServers", catalog.historyServers.values()));
      return context.html(serversPage(site, connects, historyServers));
    });
}
