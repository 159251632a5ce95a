import type { IncomingMessage } from "node:http";
import { buffer } from "node:stream/consumers";
import { isTree, type Tree } from "../api/tree";
import type { AdmissionRequest } from "./admission";

/** The API server takes bodies of up to 3 MiB, and a review of an update holds two objects. */
const MAX_REVIEW_BYTES = 7 * 2 ** 20;
const MAX_BYTES_AT_ONCE = 24 * 2 ** 20;
/** An ordinary review, which is let in however many large ones are being read. */
const SMALL_REVIEW_BYTES = 2 ** 16;
/** Parsed, each map or list takes twenty times its bytes. */
const MAX_CONTAINERS = 200_000;
const MAX_DEPTH = 100;

const [QUOTE, BACKSLASH] = Buffer.from('"\\');
const NESTING: readonly number[] = Object.assign(Array<number>(256).fill(0), { 0x5b: 1, 0x7b: 1, 0x5d: -1, 0x7d: -1 });

/** An answer other than an AdmissionReview. The API server shows its text to the user. */
export class BadReview extends Error {
  constructor(
    readonly code: number,
    message: string,
  ) {
    super(message);
  }
}

/** Whether JSON can be parsed and walked within the pod's memory and stack. */
export function isModest(json: Buffer): boolean {
  let [depth, containers, isInText] = [0, 0, false];
  for (let at = 0; at < json.length; at++) {
    const byte = json[at]!;
    if (byte === BACKSLASH) at++;
    else if (byte === QUOTE) isInText = !isInText;
    else if (!isInText && NESTING[byte]) {
      depth += NESTING[byte];
      if (depth > MAX_DEPTH || ++containers > 2 * MAX_CONTAINERS) return false;
    }
  }
  return true;
}

/** Reads AdmissionReviews, within a bound on the memory of all of them together. */
export class ReviewReader {
  private bytesHeld = 0;

  /** Throws BadReview. */
  async with<Result>(
    message: IncomingMessage,
    use: (request: AdmissionRequest<never>) => Promise<Result>,
  ): Promise<Result> {
    const bytes = Number(message.headers["content-length"]);
    if (!(bytes <= MAX_REVIEW_BYTES)) throw new BadReview(413, `send a Content-Length of at most ${MAX_REVIEW_BYTES}`);
    if (bytes > SMALL_REVIEW_BYTES && this.bytesHeld + bytes > MAX_BYTES_AT_ONCE) {
      throw new BadReview(429, "too many large objects are being checked: try again");
    }
    this.bytesHeld += bytes;
    try {
      return await use(parseReview(await buffer(message)));
    } finally {
      this.bytesHeld -= bytes;
    }
  }
}

function parseReview(body: Buffer): AdmissionRequest<never> {
  if (!isModest(body)) {
    throw new BadReview(
      413,
      `the object has over ${MAX_CONTAINERS} maps and lists, or ${MAX_DEPTH} levels: simplify it`,
    );
  }
  try {
    const { request } = JSON.parse(body.toString()) as { request: AdmissionRequest<never> };
    if (isTree((request.object as Tree).metadata)) return request;
  } catch {
    // It gets the same answer as JSON of another shape.
  }
  throw new BadReview(400, "the body is not an AdmissionReview");
}
