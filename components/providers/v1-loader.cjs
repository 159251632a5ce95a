// The stubs in a checkout's state load this file, so its path must never change. Pulumi runs providers in plain Node,
// which cannot load our TypeScript by itself.
const { join } = require("node:path");

require("ts-node").register({ project: join(__dirname, "../../tsconfig.json") });
module.exports = require("./v1.ts");
