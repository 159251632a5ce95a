// Stands between the operator and the real API server, and breaks what passes when it is told to.
import { KubeConfig } from "@kubernetes/client-node";
import { once } from "node:events";
import type { IncomingMessage, ServerResponse } from "node:http";
import { Agent, createServer, request, type RequestOptions } from "node:https";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { issueCertificate } from "../../operator/kube/issue-certificate";

export interface Call {
  /** The name of the operator's process. */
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

const expired = `${JSON.stringify({ type: "ERROR", object: status(410) })}\n`;

/** `onAnswer` gets each object, list and watch event about pods or applications that a process is sent. */
export async function startProxy(
  handle: (call: Call) => Promise<void>,
  onAnswer: (caller: string, answer: any) => void,
) {
  const config = new KubeConfig();
  config.loadFromDefault();
  const options: RequestOptions = {};
  await config.applyToHTTPSOptions(options);
  const agent = new Agent({ keepAlive: true });
  const watches = new Map<ServerResponse, { answer: IncomingMessage; url: string }>();
  const stalled = new WeakSet<ServerResponse>();

  function stall(response: ServerResponse) {
    watches.get(response)!.answer.unpipe(response).resume();
    watches.delete(response);
    stalled.add(response);
  }

  /** The API server ends each object, list and event with a newline. */
  function overhear(caller: string, answer: IncomingMessage, response: ServerResponse) {
    let rest = "";
    answer.on("data", (chunk) => {
      const lines = (rest + chunk).split("\n");
      rest = lines.pop()!;
      if (stalled.has(response) || response.destroyed) return;
      for (const line of lines) if (line) onAnswer(caller, JSON.parse(line));
    });
  }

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
        // The Connect controller lists only its own applications, which would look like the deletion of all others.
        if (/\/(pods\b(?!.*\/log)|sparkapplications\b(?!.*labelSelector))/.test(url!))
          overhear(authorization!, answer, response);
        response.on("close", () => (watches.delete(response), answer.complete || answer.destroy()));
        // The other kinds are quiet, so breaking their watches would prove little.
        if (/\/(pods|services|\w*sparkapplications)\?.*watch=true/.test(url!))
          watches.set(response, { answer, url: url! });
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
    /** Returns the kind whose watch it broke, if there was one. */
    breakWatch(fault: (typeof WATCH_FAULTS)[number], pick: <Item>(items: Item[]) => Item | undefined) {
      const [response, watch] = pick([...watches]) ?? [];
      if (!response || response.writableEnded) return undefined;
      stall(response);
      if (fault === "watch dropped") response.destroy();
      if (fault === "watch answered 410") response.end(expired);
      return /(\w+)\?/.exec(watch!.url)![1];
    },
    /** Returns what ends them with a 410, after which the operator must list again. */
    stallWatches(pattern: RegExp) {
      const responses = [...watches].filter(([, { url }]) => pattern.test(url)).map(([response]) => response);
      responses.forEach(stall);
      return () => responses.forEach((response) => response.writableEnded || response.end(expired));
    },
  };
}
