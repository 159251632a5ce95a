import { readFileSync } from "node:fs";
import { run, unique } from "../../support/cluster";
import { libraryProject, packLibrary } from "../../support/projects";
import { otherStack } from "../../support/pulumi";

const env = { PATH: `${process.env.OLD_NODE_BIN}:${process.env.PATH}` };
const oldest = JSON.parse(readFileSync("package.json", "utf8")).engines.node.replace(">=", "");
const MESSAGE = `pulumi-spark-operator needs Node ${oldest} or later, and this is v20\\.[\\d.]+: upgrade Node\n`;
const oneLine = { code: 1, output: expect.stringMatching(`^${MESSAGE}$`) };

test.each(["cli", "build"])("on too old a Node, `npm run %s` gives one line", async (script) =>
  expect(await run("npm", ["run", "--silent", script], { env })).toMatchObject(oneLine),
);

test("so do the package's executable, its library and its providers", async () => {
  const root = `${await libraryProject("examples/library", await packLibrary())}/node_modules/pulumi-spark-operator`;
  for (const path of ["cli/main.js", "components/index.js", "components/providers/v1.js"])
    expect(await run("node", [`${root}/dist/${path}`], { env })).toMatchObject(oneLine);
});

test("`pulumi up` shows that line and no stack trace", async () => {
  const { code, output } = await (await otherStack(unique("old-node"), {}, env)).tryUp();
  expect(code).not.toBe(0);
  expect(output).toMatch(new RegExp(MESSAGE));
  expect(output).not.toMatch(/^\s+at /m);
});
