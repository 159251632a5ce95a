import { readFileSync, rmSync, statSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { bundleOperator } from "../../components/bundle/bundle";
import { cachedCode } from "../../components/bundle/compile-cache";
import { compile } from "../../components/bundle/compile";
import { keystoneUserSpecSchema } from "../../components/config/keystone-user-schema";
import { keystoneUserJob } from "../../components/manifests/keystone-user";
import { buildSetupJob } from "../../components/manifests/setup-job";
import { contentHashOf } from "../../operator/api/hash-annotation";
import { writeFiles } from "../support/files";

// A Secret holds 1 MiB, and every user's state holds the bundle twice. One careless import can triple its size.
test("the operator's bundle stays under 750 KB compressed", () => {
  expect(bundleOperator().gzipped.length).toBeLessThan(750_000);
});

// The hash covers the bundled script. If it changes, an upgrade runs every user's Keystone Job again, and that fails
// where the admin's credentials have been removed.
test("a Keystone Job has the hash that release 1 gave it", () => {
  const { name, spec } = keystoneUserJob("spark", keystoneUserSpecSchema.parse({}));
  const context = { nodeImage: "node:24-slim", common: { imagePullSecrets: [], labels: {}, annotations: {} } };
  expect(contentHashOf(buildSetupJob({ name, namespace: "default" }, spec, context).at(-1)!)).toBe("1caa8ceba9145773");
});

describe("a checkout's cache of bundles", () => {
  function checkout() {
    const root = writeFiles({ "a.ts": "one", "tsconfig.json": "{}" });
    let builds = 0;
    const build = () => ({ code: `${readFileSync(join(root, "a.ts"))} ${++builds}`, sources: ["a.ts"] });
    return { root, code: (now = Date.now() + 60_000) => cachedCode(root, "it", build, now) };
  }

  test("is used until a source or a setting changes, even if the size and the modification time stay", async () => {
    const { root, code } = checkout();
    expect([code(), code()]).toEqual(["one 1", "one 1"]);
    const { atime, mtime } = statSync(join(root, "a.ts"));
    // The kernel's clock for files moves in steps of a few milliseconds.
    await setTimeout(50);
    writeFiles({ "a.ts": "two" }, root);
    utimesSync(join(root, "a.ts"), atime, mtime);
    expect([code(), code()]).toEqual(["two 2", "two 2"]);
    rmSync(join(root, "tsconfig.json"));
    expect([code(), code()]).toEqual(["two 3", "two 3"]);
  });

  test("does not keep a build during which a source may have been saved", () => {
    const started = Date.now();
    const { code } = checkout();
    expect([code(started), code(started)]).toEqual(["one 1", "one 2"]);
  });

  test("watches the operator's code, its libraries and the portal's browser files", () => {
    const some = ["operator/main.ts", "operator/portal/browser/styles/log.css", "node_modules/pino/pino.js"];
    expect(compile("operator").sources).toEqual(expect.arrayContaining(some));
  });
});
