// The page of usage and cost.
import { Hono } from "hono";
import { DAY_MS } from "../api/duration";
import { dayOf, parsePeriod, type Period } from "../core/totals";
import { UsageReader } from "./data/usage";
import { Refusal } from "./http/refusal";
import { usagePage } from "./pages/usage";
import type { Env, Portal } from "./request";

const DEFAULT_DAYS = 30;

/** A form sends its blank fields too. */
function periodIn({ month, from, to }: Record<string, string | undefined>, now: Date): Period {
  if (!month && !from && !to) return { from: dayOf(now.getTime() - (DEFAULT_DAYS - 1) * DAY_MS), to: dayOf(now) };
  return parsePeriod({ month: month || undefined, from: from || undefined, to: to || undefined }, now);
}

export function usageRoutes({ client, catalog, settings }: Portal): Hono<Env> {
  const reader = new UsageReader(client, catalog.scope);
  return new Hono<Env>().get("/usage", async (context) => {
    const { viewer, site } = context.var;
    if (!settings.hasUsageTotals)
      throw new Refusal(404, "No usage totals", "This install keeps none. Set usageTotals to true in its stack.");
    const now = new Date();
    const period = periodIn(context.req.query(), now);
    const namespace = context.req.query("namespace")?.trim() || undefined;
    if (namespace) await viewer.require("listUsage", { namespace });
    return context.html(usagePage(site, { period, namespace, now, ...(await reader.visibleTo(viewer)) }));
  });
}
