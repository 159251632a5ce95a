// The package as npm and pnpm install it. dev/install-package has made the projects, outside the checkout.
import { cpSync, readdirSync, readFileSync } from "node:fs";
import { bash } from "../../support/projects";
import { DESTROY, Install, REFRESH } from "../../support/upgrade";

const { version } = JSON.parse(readFileSync("package.json", "utf8"));
const ROOT = process.env.INSTALLED_PROJECTS!;
const projects = readdirSync(ROOT).filter((name) => !name.endsWith(".tgz"));

describe.each(projects)("%s", (name) => {
  const project = `${ROOT}/${name}`;
  const inProject = (script: string) => bash(`cd "$1"; ${script}`, project);

  test("has the executable, and nothing that only the build needs", async () => {
    expect(await inProject("node_modules/.bin/spark-operator --help")).toContain("Usage: spark-operator COMMAND");
    expect(await inProject("node_modules/.bin/spark-operator --version")).toBe(`${version}\n`);
    const unwanted = "-name esbuild -o -name pino -o -name prom-client -o -name jest -o -name eslint";
    expect(await inProject(`find node_modules -type d '(' ${unwanted} ')' -path '*node_modules/*' -prune`)).toBe("");
  });

  test("runs `pulumi up`, a job, the preview report, a refresh and a destroy", async () => {
    const install = new Install();
    cpSync("test/cluster/programs/release-1", project, { recursive: true });
    try {
      await install.deploy(project);
      await install.job("finished").reaches("COMPLETED");
      expect(await install.report(project)).toMatchObject({
        code: 0,
        stdout: expect.stringContaining("| No changes |"),
      });
      expect(await install.migrate(project)).toContain("needs no migration");
      await install.pulumi(project, [...REFRESH, "--expect-no-changes"]);
      await install.pulumi(project, DESTROY);
    } finally {
      await install.remove();
    }
  });
});
