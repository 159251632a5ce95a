// The last step of `npm run build`.
import { writeFileSync } from "node:fs";
import { BUILT_BUNDLE, compileOperator } from "./operator-bundle";

writeFileSync(BUILT_BUNDLE, compileOperator(process.cwd()));
