// The contract between the Keystone script and the Job that runs it.

/** The script's only argument, passed as JSON. The script uses the Secrets' names only in its messages. */
export interface WantedUser {
  readonly service: string;
  readonly user: string;
  readonly roles: readonly string[];
  readonly adminSecret: string;
  readonly userSecret: string;
}

/** The exit code that fails the Job without a retry. Node reserves the codes below 15 for its own failures. */
export const FATAL_EXIT_CODE = 78;

/** A failure that a retry cannot fix, and might make worse. */
export class Fatal extends Error {}
