// The list of jobs, each job's page and its logs, as pages and as JSON.
import { RESPONSE_ALREADY_SENT } from "@hono/node-server/utils/response";
import { Hono, type Context } from "hono";
import { pipeline } from "node:stream/promises";
import { parseInput } from "../api/invalid-input";
import { EVENT } from "../api/kinds";
import { SPARK_APPLICATION } from "../api/spark-application/kind";
import { SPARK_RUN } from "../api/spark-run/kind";
import { redactCredentials } from "../core/logs";
import { parseFilter, selectJobs } from "./data/job-list";
import type { LogPiece } from "./data/log-lines";
import { LogReader, logQuerySchema, type LogQuery } from "./data/logs";
import type { JobAttempts, Viewer } from "./data/viewer";
import type { Attempt } from "./data/views";
import type { Addresses } from "./http/addresses";
import { JSON_LINES, pageHeaders } from "./http/headers";
import { SESSION_STREAM_MS } from "./http/stream-guard";
import { jobPage, type EventRow, type JobDetails } from "./pages/job";
import { jobsPage } from "./pages/jobs";
import { logPage } from "./pages/log";
import { admitStream, refIn, type Env, type Portal } from "./request";

const MAX_EVENTS = 30;
/**
 * End a browser's log stream cleanly before the guard would destroy it, so that the page does not take it for a
 * failure.
 */
const SESSION_FOLLOW_MS = SESSION_STREAM_MS - 1000;

export function jobRoutes(portal: Portal): Hono<Env> {
  const logs = new LogReader(portal.client, portal.settings.logUrl);
  return new Hono<Env>()
    .get("/", async (context) => {
      const { viewer, site } = context.var;
      const filter = parseFilter(context.req.query());
      const jobs = await viewer.jobs();
      const unreadable = portal.catalog.unreadable.failing().filter(Boolean);
      return context.html(
        jobsPage(site, { filter, jobs, unreadable: [...(await viewer.namespacesWith("listJobs", unreadable))] }),
      );
    })
    .get("/api/applications", async (context) => {
      const filter = parseFilter(context.req.query());
      const { items, ...counts } = selectJobs(await context.var.viewer.jobs(), filter);
      return context.json({ ...counts, items: items.map((job) => asJson(job, portal.addresses)) });
    })
    .get("/jobs/:namespace/:name", async (context) =>
      context.html(jobPage(context.var.site, await detailsOf(portal, context))),
    )
    .get("/jobs/:namespace/:name/logs", async (context) => {
      const [job, query, signal] = await logRequest(portal, context);
      return context.html(logPage(context.var.site, job, query, await logs.read(job, query, signal)));
    })
    .get("/api/applications/:namespace/:name/logs", async (context) =>
      context.json(await logs.read(...(await logRequest(portal, context)))),
    )
    .get("/api/applications/:namespace/:name/logs/follow", (context) => followLog(portal, logs, context));
}

/** Streams a log as plain text or, for the portal's own page, as lines of JSON that say where to resume. */
async function followLog(portal: Portal, logs: LogReader, context: Context<Env>): Promise<Response> {
  const [job, query, closed] = await logRequest(portal, context);
  const timeUp = new AbortController();
  const pieces = await logs.follow(job, query, AbortSignal.any([closed, timeUp.signal]));
  if (!pieces) return context.body(null, 204);
  if (context.var.access.hasSession) setTimeout(() => timeUp.abort(), SESSION_FOLLOW_MS).unref();
  const isJson = context.req.header("accept") === JSON_LINES;
  async function* body(source: AsyncIterable<LogPiece>): AsyncGenerator<string> {
    try {
      for await (const piece of source) yield isJson ? `${JSON.stringify(piece)}\n` : piece.text;
    } catch (error) {
      if (!timeUp.signal.aborted) throw error;
    }
    if (isJson && timeUp.signal.aborted) yield `${JSON.stringify({ hasMore: true })}\n`;
  }
  const { outgoing } = context.env;
  const type = isJson ? JSON_LINES : "text/plain; charset=utf-8";
  outgoing.writeHead(200, { ...pageHeaders(portal.addresses), "content-type": type }).flushHeaders();
  // The stream also ends when the user leaves or the log is silent for long, and the page then starts again.
  await pipeline(body(pieces), outgoing).catch(() => undefined);
  return RESPONSE_ALREADY_SENT;
}

function asJson(job: Attempt, addresses: Addresses): object {
  const { metadata, driver, record, historyServer, ...fields } = job;
  return { ...fields, isDeleted: record !== undefined, url: addresses.job(job), uiUrl: addresses.ui(job) };
}

async function logRequest(portal: Portal, context: Context<Env>): Promise<[JobAttempts, LogQuery, AbortSignal]> {
  const { viewer } = context.var;
  const ref = refIn(context);
  await viewer.require("readLogs", { namespace: ref.namespace });
  const query = parseInput(logQuerySchema, context.req.query());
  return [await viewer.job(ref), query, admitStream(portal, context, ref.namespace)];
}

/** The catalog has only summaries, so the page reads the whole application, or else the whole of its newest record. */
async function detailsOf(portal: Portal, context: Context<Env>): Promise<JobDetails> {
  const { client } = portal;
  const { viewer } = context.var;
  const ref = refIn(context);
  const job = await viewer.job(ref);
  const { namespace, schedule } = job.current ?? job.records[0]!;
  const [application, record, events, peers, mayReadLogs] = await Promise.all([
    job.current && client.get(SPARK_APPLICATION, ref),
    job.current ? undefined : client.get(SPARK_RUN, job.records[0]!.metadata),
    job.current && eventsOf(portal, viewer, job.current),
    schedule ? viewer.records(namespace, (each) => each.schedule === schedule) : job.records,
    viewer.may("readLogs", { namespace }),
  ]);
  return { ...job, status: application?.status, recorded: record?.spec, events, peers, mayReadLogs };
}

/** Returns the newest Events about an application and its driver, or undefined if the user may not see them. */
async function eventsOf(
  { client }: Portal,
  viewer: Viewer,
  { namespace, metadata, driver }: Attempt,
): Promise<EventRow[] | undefined> {
  if (!(await viewer.may("listEvents", { namespace }))) return undefined;
  const selectors = [
    `involvedObject.uid=${metadata.uid}`,
    ...(driver!.podName ? [`involvedObject.kind=Pod,involvedObject.name=${driver!.podName}`] : []),
  ];
  const rows: EventRow[] = [];
  for (const fieldSelector of selectors) {
    await client.forEach(EVENT, { namespace, fieldSelector }, ({ type, reason, message = "", ...event }) => {
      const time = event.lastTimestamp ?? event.metadata.creationTimestamp!;
      rows.push({ time, reason, isWarning: type === "Warning", message: redactCredentials(message) });
      rows.sort((left, right) => right.time.localeCompare(left.time)).splice(MAX_EVENTS);
    });
  }
  return rows;
}
