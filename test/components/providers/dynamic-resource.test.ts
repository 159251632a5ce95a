import { rmSync } from "node:fs";
import { dirname } from "node:path";
import { bash, libraryProject, packLibrary } from "../../support/projects";

/** The code that Pulumi stores for a route. Its serialiser does not work under Jest, so this starts a process. */
function storedCode(directory: string, module: string, nodeFlags = "") {
  const script = `
    const stub = require("${module}").stubFor("SparkUiIngress");
    require("@pulumi/pulumi").runtime.serializeFunction(() => stub).then(({ text }) => process.stdout.write(text));`;
  return bash(`cd "$1"; node ${nodeFlags} --eval "$2"`, directory, script);
}

/** Loads stored code as Pulumi's provider host does, in plain Node, and returns the provider's methods. */
async function methodsOf(directory: string, code: string) {
  const script = `
    const provider = require("require-from-string")(process.argv[1]).handler();
    provider.configure();
    console.log(Object.keys(provider).filter((key) => typeof provider[key] === "function").sort().join());`;
  return (await bash(`cd "$1"; node --eval "$2" "$3"`, directory, script, code)).trim();
}

const METHODS = "check,configure,create,delete,diff,read,update";

// A change to a snapshot shows as an update of every dynamic resource in every user's next preview.
test("a checkout stores a stub that names a relative path", async () => {
  const code = await storedCode(".", "./components/providers/dynamic-resource", "-r ts-node/register");
  expect(await methodsOf(".", code)).toBe(METHODS);
  expect(code.length).toBeLessThan(2048);
  expect(code).toMatchSnapshot();
});

test("the library stores a stub that names the package", async () => {
  const library = await packLibrary();
  const project = await libraryProject("examples/library", library);
  const code = await storedCode(project, "pulumi-spark-operator/dist/components/providers/dynamic-resource.js");
  expect(await methodsOf(project, code)).toBe(METHODS);
  for (const directory of [project, dirname(library.tarball)]) rmSync(directory, { recursive: true });
  expect(code.length).toBeLessThan(2048);
  expect(code).toMatchSnapshot();
});
