// Stands between the operator and the real API server, and breaks what passes when it is told to.
import { KubeConfig } from "@kubernetes/client-node";
import { once } from "node:events";
import type { IncomingMessage, ServerResponse } from "node:http";
import { Agent, createServer, request, type RequestOptions } from "node:https";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { issueCertificate } from "../../operator/kube/issue-certificate";

export interface Call {
  /** The identity of the operator's process. */
  caller: string;
  method: string;
  url: string;
  body: string;
  /** Sends it on, and gives the API server's answer. */
  forward(): Promise<IncomingMessage>;
  refuse(code: number, message?: string): void;
  relay(answer: IncomingMessage): void;
  hangUp(): void;
}

export const WATCH_FAULTS = ["watch dropped", "watch stalled", "watch answered 410"] as const;

const status = (code: number, message = `injected ${code}`) => ({
  kind: "Status",
  status: "Failure",
  code,
  reason: "Injected",
  message,
});

export async function startProxy(handle: (call: Call) => Promise<void>) {
  const config = new KubeConfig();
  config.loadFromDefault();
  const options: RequestOptions = {};
  await config.applyToHTTPSOptions(options);
  const agent = new Agent({ keepAlive: true });
  const watches = new Map<ServerResponse, IncomingMessage>();

  async function serve(incoming: IncomingMessage, response: ServerResponse) {
    const {
      method,
      url,
      headers: { authorization, host, ...headers },
    } = incoming;
    const body = await text(incoming);
    await handle({
      caller: authorization!,
      method: method!,
      url: url!,
      body,
      forward: () =>
        new Promise((resolve, reject) =>
          request(config.getCurrentCluster()!.server + url, { ...options, agent, method, headers }, resolve)
            .on("error", reject)
            .end(body),
        ),
      refuse(code, message) {
        response.writeHead(code, { "content-type": "application/json", ...(code === 429 && { "retry-after": "1" }) });
        response.end(JSON.stringify(status(code, message)));
      },
      relay(answer) {
        if (response.destroyed) return void answer.destroy();
        response.writeHead(answer.statusCode!, answer.headers).flushHeaders();
        answer.on("error", () => response.destroy()).pipe(response);
        response.on("close", () => (watches.delete(response), answer.complete || answer.destroy()));
        // The other kinds are quiet, so breaking their watches would prove little.
        if (/\/(pods|services|\w*sparkapplications)\?.*watch=true/.test(url!)) watches.set(response, answer);
      },
      hangUp: () => response.destroy(),
    });
  }

  const issuer = await issueCertificate({ commonName: "faults", lifetimeDays: 1 });
  const own = await issueCertificate({ commonName: "proxy", dnsNames: ["localhost"], lifetimeDays: 1, issuer });
  const server = createServer({ cert: own.certificate, key: own.privateKey }, (incoming, response) => {
    serve(incoming, response).catch(() => response.destroy());
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    server: `https://localhost:${(server.address() as AddressInfo).port}`,
    ca: issuer.certificate,
    dropWatches() {
      for (const response of watches.keys()) response.destroy();
    },
    /** Says whether there was a watch to break. */
    breakWatch(fault: (typeof WATCH_FAULTS)[number], pick: <Item>(items: Item[]) => Item | undefined) {
      const [response, answer] = pick([...watches]) ?? [];
      if (!response || response.writableEnded) return false;
      watches.delete(response);
      answer!.unpipe(response).resume();
      if (fault === "watch dropped") response.destroy();
      if (fault === "watch answered 410") response.end(`${JSON.stringify({ type: "ERROR", object: status(410) })}\n`);
      return true;
    },
  };
}
