// What the script and the Job that runs it agree on.

/** The script's one argument, as JSON. The Secrets' names are for its messages. */
export interface WantedUser {
  readonly service: string;
  readonly user: string;
  readonly roles: readonly string[];
  readonly adminSecret: string;
  readonly userSecret: string;
}

/** Fails the Job with no further try. Node keeps the codes below 15 for its own failures. */
export const FATAL_EXIT_CODE = 78;

/** A failure that trying again cannot mend, and might make worse. */
export class Fatal extends Error {}
