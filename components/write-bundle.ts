// The last step of `npm run build`.
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { builtBundle, compile, entryPoints } from "./operator-bundle";

for (const entry of entryPoints(process.cwd())) {
  mkdirSync(dirname(builtBundle(entry)), { recursive: true });
  writeFileSync(builtBundle(entry), compile(process.cwd(), entry));
}
