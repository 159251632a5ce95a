import type { IncomingMessage } from "node:http";
import { buffer } from "node:stream/consumers";
import { isTree, type Tree } from "../api/tree";
import type { AdmissionRequest } from "./admission";

/** The API server takes bodies of up to 3 MiB, and a review of an update holds two objects. */
const MAX_REVIEW_BYTES = 7 * 2 ** 20;
const MAX_BYTES_AT_ONCE = 24 * 2 ** 20;
/** A review up to this size is always accepted, however many large reviews are being read. */
const SMALL_REVIEW_BYTES = 2 ** 16;
/** Limits the number of maps and lists, because each takes about twenty times its JSON size once parsed. */
const MAX_CONTAINERS = 200_000;
const MAX_DEPTH = 100;

const [QUOTE, BACKSLASH] = Buffer.from('"\\');
const NESTING: readonly number[] = Object.assign(Array<number>(256).fill(0), { 0x5b: 1, 0x7b: 1, 0x5d: -1, 0x7d: -1 });

/** An HTTP error sent instead of an AdmissionReview. The API server shows its message to the user. */
export class BadReview extends Error {
  constructor(
    readonly code: number,
    message: string,
  ) {
    super(message);
  }
}

/** Returns whether the JSON is small and shallow enough to parse and traverse within the pod's memory and stack. */
export function isSafeToParse(json: Buffer): boolean {
  let [depth, containers, isInString] = [0, 0, false];
  for (let at = 0; at < json.length; at++) {
    const byte = json[at]!;
    if (byte === BACKSLASH) at++;
    else if (byte === QUOTE) isInString = !isInString;
    else if (!isInString && NESTING[byte]) {
      depth += NESTING[byte];
      if (depth > MAX_DEPTH || ++containers > 2 * MAX_CONTAINERS) return false;
    }
  }
  return true;
}

/** Reads AdmissionReviews, and limits the total memory of those in flight. */
export class ReviewReader {
  private bytesHeld = 0;

  /** Passes the parsed request to `use`. Throws BadReview if the body is malformed or exceeds a limit. */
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
  if (!isSafeToParse(body)) {
    throw new BadReview(
      413,
      `the object has over ${MAX_CONTAINERS} maps and lists, or ${MAX_DEPTH} levels: simplify it`,
    );
  }
  try {
    const { request } = JSON.parse(body.toString()) as { request: AdmissionRequest<never> };
    if (isTree((request.object as Tree).metadata)) return request;
  } catch {
    // Malformed JSON gets the same error as JSON of the wrong shape.
  }
  throw new BadReview(400, "the body is not an AdmissionReview");
}
