import { X509Certificate } from "node:crypto";
import { readFile } from "node:fs/promises";
import type { IncomingMessage, ServerResponse } from "node:http";
import { createServer, type Server } from "node:https";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import type { Logger } from "pino";
import { messageOf } from "../kubernetes/api-error";
import { review, type AdmissionHandler, type AdmissionRequest } from "./admission";

/** The API server takes bodies of up to 3 MiB, and a review of an update holds two objects. */
const MAX_REVIEW_BYTES = 7 * 1024 * 1024;
const CERTIFICATE_POLL_MS = 2000;
/** Longer than the API server keeps an idle connection, so that it never writes to one that we are closing. */
const KEEP_ALIVE_MS = 120_000;

export interface WebhookOptions {
  readonly handlers: Readonly<Record<string, AdmissionHandler>>;
  readonly certificateDirectory: string;
  readonly log: Logger;
  /** Told when the certificate being served expires, in epoch seconds. */
  readonly onCertificate?: (expiry: number) => void;
  /** Fires when the replica begins to shut down. */
  readonly draining: AbortSignal;
}

export async function webhookServer(options: WebhookOptions): Promise<Server> {
  const { certificateDirectory, log } = options;
  let pair = await readKeyPair(certificateDirectory);
  const server = createServer({ ...pair, keepAliveTimeout: KEEP_ALIVE_MS }, (request, response) => {
    answer(request, response, options).catch((error) => {
      log.error({ path: request.url, error: messageOf(error) }, "admission failed");
      response.writeHead(500).end();
    });
  });
  const report = (): void =>
    options.onCertificate?.(pair.cert ? new X509Certificate(pair.cert).validToDate.getTime() / 1000 : 0);
  report();
  const reload = async (): Promise<void> => {
    const latest = await readKeyPair(certificateDirectory);
    // An emptied Secret must not take the place of a certificate that works.
    if (latest.cert === pair.cert || !latest.cert || !latest.key) return;
    server.setSecureContext(latest);
    pair = latest;
    report();
    log.info("certificate reloaded");
  };
  const poll = setInterval(
    () => void reload().catch((error) => log.warn({ error: messageOf(error) }, "certificate not reloaded")),
    CERTIFICATE_POLL_MS,
  );
  return server.on("close", () => clearInterval(poll));
}

async function readKeyPair(directory: string): Promise<{ cert: string; key: string }> {
  return {
    cert: await readFile(join(directory, "tls.crt"), "utf8"),
    key: await readFile(join(directory, "tls.key"), "utf8"),
  };
}

async function answer(request: IncomingMessage, response: ServerResponse, options: WebhookOptions): Promise<unknown> {
  const handler = options.handlers[request.url!.split("?")[0]!];
  if (!handler) return response.writeHead(404).end();
  if (!(Number(request.headers["content-length"]) <= MAX_REVIEW_BYTES)) {
    return response.writeHead(413, { connection: "close" }).end(`send a Content-Length of at most ${MAX_REVIEW_BYTES}`);
  }
  const body = (await json(request).catch(() => undefined)) as { request?: AdmissionRequest<never> } | undefined;
  if (!body?.request?.object) return response.writeHead(400).end("the body is not an AdmissionReview");
  const reply = JSON.stringify(await review(body.request, handler));
  // Closing after the reply moves the API server to another replica without a failed call.
  if (options.draining.aborted) response.setHeader("connection", "close");
  return response.writeHead(200, { "content-type": "application/json" }).end(reply);
}
