import { Fatal } from "../../api/install/keystone-contract";
import { describe } from "../lib/script";
import type { Login } from "./credentials";

const REQUEST_LIMIT_MS = 60_000;
/**
 * These statuses are retried, as is any 5xx. A 409 means that another Job has just created the same entity, which the
 * next try finds.
 */
const PASSING_STATUSES = [408, 409, 429];

export interface Entity {
  readonly id: string;
  readonly name: string;
  readonly enabled?: boolean;
}

export interface Token {
  readonly id: string;
  readonly user: Entity;
}

interface CallOptions {
  readonly body?: object;
  /** An error status to return to the caller instead of throwing. */
  readonly tolerate?: number;
}

/** A client for Keystone's Identity API v3. It ignores the catalogue, whose addresses a pod may be unable to reach. */
export class Keystone {
  constructor(
    private readonly url: string,
    private readonly token?: string,
  ) {}

  /** Returns a token, or undefined if Keystone answers 401. */
  async logIn(user: Login, scope: object): Promise<Token | undefined> {
    const body = { auth: { identity: { methods: ["password"], password: { user } }, scope } };
    const { status, headers, text } = await this.call("POST", "auth/tokens?nocatalog", { body, tolerate: 401 });
    if (status === 401) return undefined;
    const id = headers.get("x-subject-token");
    if (!id) throw new Fatal(`${this.url} gave no token: is OS_AUTH_URL that of Keystone?`);
    return { id, user: (JSON.parse(text) as { token: Token }).token.user };
  }

  async get<Answer>(path: string): Promise<Answer> {
    return JSON.parse((await this.call("GET", path)).text) as Answer;
  }

  async call(
    method: string,
    path: string,
    { body, tolerate }: CallOptions = {},
  ): Promise<{ status: number; headers: Headers; text: string }> {
    const response = await this.send(method, path, body);
    const { status, headers } = response;
    const text = await response.text();
    if (response.ok || status === tolerate) return { status, headers, text };
    const message = `${method} ${this.url}/${path} got ${status}: ${explanation(text, body) ?? response.statusText}`;
    throw status >= 500 || PASSING_STATUSES.includes(status) ? new Error(message) : new Fatal(message);
  }

  private async send(method: string, path: string, body?: object): Promise<Response> {
    try {
      return await fetch(`${this.url}/${path}`, {
        method,
        headers: { "content-type": "application/json", ...(this.token && { "x-auth-token": this.token }) },
        body: body && JSON.stringify(body),
        // Do not follow redirects, so that a password goes only to the address in the Secret.
        redirect: "manual",
        signal: AbortSignal.timeout(REQUEST_LIMIT_MS),
      });
    } catch (error) {
      const reason = describe(error);
      if (!/certificate/i.test(reason)) throw new Error(`${this.url} cannot be reached`, { cause: error });
      throw new Fatal(
        `${this.url} is not trusted (${reason}): check its name, and set caSecret to the Secret of its CA`,
      );
    }
  }
}

/** Returns Keystone's error message, or a generic one if the message might quote the password that was sent. */
function explanation(text: string, sent?: object): string | undefined {
  try {
    const { message } = (JSON.parse(text) as { error: { message: string } }).error;
    const quotesInput = /^Invalid input|[{]/.test(message) && JSON.stringify(sent ?? {}).includes('"password"');
    return quotesInput ? "a name or the password is not valid" : message;
  } catch {
    return undefined;
  }
}
