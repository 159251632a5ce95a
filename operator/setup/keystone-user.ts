// The script of a KeystoneUser's Job.
import { setTimeout } from "node:timers/promises";
import { Fatal, FATAL_EXIT_CODE, type WantedUser } from "../api/install/keystone-contract";
import { readCredentials } from "./keystone/credentials";
import { ensureUser } from "./keystone/ensure-user";
import { describe, runScript, say } from "./lib/script";

/** Retry within the pod while Keystone is starting, because each exit would leave a failed pod behind. */
const TRIES_PER_POD = 60;
const PAUSE_MS = 5000;

runScript(async () => {
  const wanted = JSON.parse(process.argv[2]!) as WantedUser;
  for (let tries = 1; tries <= TRIES_PER_POD; tries++) {
    try {
      await ensureUser(readCredentials(process.env, wanted), wanted);
      return 0;
    } catch (error) {
      say(describe(error));
      if (error instanceof Fatal) return FATAL_EXIT_CODE;
      await setTimeout(PAUSE_MS);
    }
  }
  return 1;
});
