import { mkdirSync, writeFileSync } from "node:fs";
import { referencePages } from "./pages";
import { stackFileSchema } from "./stack-file-schema";

mkdirSync("docs/reference", { recursive: true });
for (const [name, text] of Object.entries(referencePages())) writeFileSync(`docs/reference/${name}`, text);
writeFileSync("stack.schema.json", stackFileSchema());
