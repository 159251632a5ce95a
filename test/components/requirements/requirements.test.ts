import fc from "fast-check";
import { realpathSync, rmSync, symlinkSync } from "node:fs";
import { findRequirements } from "../../../components/requirements";
import { formatOption, parseOptions } from "../../../operator/core/dependencies";
import { writeFiles } from "../../support/files";
import { holds } from "../../support/property";

type Files = Record<string, string | Buffer>;

const scratch = realpathSync(writeFiles({ "outside.txt": "six" }));
let made = 0;
const tree = (files: Files) => writeFiles({ "main.py": "", ...files }, `${scratch}/${made++}`);
afterAll(() => rmSync(scratch, { recursive: true }));

const find = (files: Files, main = "main.py") => findRequirements({ root: tree(files), main });
const linesOf = (text: string | Buffer, files: Files = {}) => find({ "requirements.txt": text, ...files })!.lines;
const ofPyproject = (text: string, files: Files = {}) => find({ "pyproject.toml": text, ...files })?.lines;
const header = (...lines: string[]) => ["# /// script", ...lines.map((line) => `# ${line}`), "# ///", ""].join("\n");
const PYPROJECT = `[project]
name = "Sales_Jobs"
dependencies = ["pandas>=2", "pyspark"]
[project.optional-dependencies]
Fast_IO = ["pyarrow"]
all = ["sales-jobs[fast-io,all]", "rich"]`;

test("the header comes first, then requirements.txt, then pyproject.toml, and the nearest of those", () => {
  const files = { "pyproject.toml": PYPROJECT, "requirements.txt": "numpy", "main.py": header('dependencies = ["a"]') };
  expect(find(files)).toMatchObject({ file: "main.py", lines: ["a"] });
  expect(find({ ...files, "main.py": header("dependencies = []") })).toMatchObject({ lines: [] });
  expect(find({ ...files, "main.py": header('requires-python = ">=3"') })).toMatchObject({ lines: ["numpy"] });
  expect(ofPyproject(PYPROJECT)).toEqual(["pandas>=2", "pyspark"]);
  const nested = { ...files, "a/pyproject.toml": PYPROJECT, "a/b/pyproject.toml": "[tool.black]", "a/b/job.py": "" };
  expect(find(nested, "a/b/job.py")).toMatchObject({ file: "a/pyproject.toml" });
  expect(find({ "pyproject.toml": "[tool.black]" })).toBeUndefined();
});

describe("a script's header", () => {
  const linesIn = (script: string) => find({ "main.py": script })?.lines;

  test("may follow other lines, and have comments, blank lines, CRLF and a byte order mark", () => {
    const script = `#!/bin/python\n${header("dependencies = [", '  "a<3", # why', "", "  'b; os_name == \"posix\"',", "]")}`;
    expect(linesIn(`\uFEFF${script.replaceAll("\n", "\r\n")}`)).toEqual(["a<3", 'b; os_name == "posix"']);
  });

  test("is ignored if it is not closed, or is of another type", () => {
    expect(linesIn('# /// script\n# dependencies = ["a"]\nimport a\n# ///')).toBeUndefined();
    expect(linesIn('# /// other\n# dependencies = ["a"]\n# ///')).toBeUndefined();
  });

  test.each([
    [`\n\n${header("dependencies = [a]")}`, "main.py, line 4, is not TOML"],
    [header('dependencies = "a"'), "dependencies in main.py is not a list"],
    [header('dependencies = ["--index-url x"]'), "dependency 1 in main.py is not a package"],
    [`${header("")}\n${header("")}`, "main.py, line 5, starts a second script header"],
  ])("%j is refused", (script, message) => expect(() => linesIn(script)).toThrow(message));
});

describe("a requirements file", () => {
  test("keeps its hashes, markers and options, and loses its comments and line breaks", () => {
    const text = [
      "# a comment \\",
      "--index-url https://index.test/simple  # ours",
      "",
      'six==1.17.0 ; python_version >= "3" \\',
      "    --hash=sha256:aa \\",
      "    --hash=sha256:bb",
      "    # via pandas",
      "tool @ https://host.test/tool.zip#sha256=cc",
      "last \\",
    ];
    expect(linesOf(text.join("\n"))).toEqual([
      "--index-url https://index.test/simple",
      'six==1.17.0 ; python_version >= "3" --hash=sha256:aa --hash=sha256:bb',
      "tool @ https://host.test/tool.zip#sha256=cc",
      "last",
    ]);
  });

  const TEXT = "a \\\r\n>=1\r\n./é.whl\r\n";
  test.each([
    ["UTF-8 with a mark", Buffer.from(`\uFEFF${TEXT}`)],
    ["UTF-16LE", Buffer.from(`\uFEFF${TEXT}`, "utf16le")],
  ])("may be in %s", (_, bytes) => expect(linesOf(bytes, { "é.whl": "" })).toEqual(["a >=1", "./é.whl"]));

  test.each(["-r sub/a.txt", "-rsub/a.txt", "--requirement=sub/a.txt", '--requirement "./sub/a.txt"'])(
    "%s is replaced by that file's lines, once",
    (line) =>
      expect(linesOf(`first\n${line}\n-r sub/b.txt\nlast`, { "sub/a.txt": "a\n-r b.txt", "sub/b.txt": "b" })).toEqual([
        "first",
        "a",
        "b",
        "last",
      ]),
  );

  test("paths start from the code's root afterwards, and are noted with what constraints include", () => {
    const nested = [
      "-c pins.txt",
      "--no-index -f 'my wheels'",
      'a.whl[x]; os_name == "posix" --hash=sha256:aa',
      "b[y] @ file:libs/b.tar.gz",
      "-e ./libs/common",
      "c @ file:///${PROJECT_ROOT}/c.whl",
    ];
    const { lines, named } = find({
      "requirements.txt": "-r sub/nested.txt",
      "sub/nested.txt": nested.join("\n"),
      "sub/pins.txt": "six<2\n-c more.txt",
      ...Object.fromEntries(
        ["sub/more.txt", "sub/my wheels/w.whl", "sub/a.whl", "libs/b.tar.gz", "libs/common/setup.py", "sub/c.whl"].map(
          (path) => [path, ""],
        ),
      ),
    })!;
    expect(lines).toEqual([
      "--constraint ./sub/pins.txt",
      "--no-index --find-links './sub/my wheels'",
      './sub/a.whl[x]; os_name == "posix" --hash=sha256:aa',
      "./libs/b.tar.gz[y]",
      "./libs/common",
      "./sub/c.whl",
    ]);
    expect(named.map(({ path }) => path)).toEqual([
      "sub/more.txt",
      "sub/pins.txt",
      "sub/my wheels",
      "sub/a.whl",
      "libs/b.tar.gz",
      "libs/common",
      "sub/c.whl",
    ]);
  });

  test.each([
    "-r https://host.test/requirements.txt",
    "-c ${PINS}",
    "-f /opt/wheels/in-the-image",
    "a @ file:///opt/wheels/a.whl",
    "tiktoken==0.5.1",
    "secret==1.0",
    "-i https://${USER}:${PASSWORD}@index.test/simple",
    "--extra-index-url=https://__token__:${TOKEN}@index.test:8443/simple",
    "git+https://${TOKEN}@host.test/a.git@v1#egg=a",
    "git+https://${TOKEN}:x-oauth-basic@host.test/a.git",
    "git+https://host.test:8443/a.git@v1",
    "a @ git+ssh://git@host.test/a.git@v1",
    "https://host.test/a.whl?token=${TOKEN}",
  ])("%s is left to pip", (line) => expect(linesOf(line)).toEqual([line]));

  test.each([
    ["-e .", ["pandas>=2", "pyspark"]],
    ["./", ["pandas>=2", "pyspark"]],
    ["--editable=file:.", ["pandas>=2", "pyspark"]],
    [".[all]", ["pandas>=2", "pyspark", "rich", "pyarrow"]],
    ["-e .\npandas==2.2.3 --hash=sha256:aa", ["pandas==2.2.3 --hash=sha256:aa"]],
  ])("%j stands for the project's own dependencies", (text, lines) =>
    expect(linesOf(text, { "pyproject.toml": PYPROJECT })).toEqual(lines),
  );

  test.each<[string, Files, string]>([
    ["\n-r absent.txt", {}, "requirements.txt, line 2, names absent.txt, which does not exist"],
    ["./absent.whl", {}, "names ./absent.whl, which does not exist"],
    ["-r ../outside.txt", {}, "names ../outside.txt, which is outside the code"],
    ["-f ..", {}, "names .., which is outside the code"],
    ["-r a.txt", { "a.txt": "-r requirements.txt" }, "(requirements.txt → a.txt → requirements.txt)"],
    ["-c a.txt", { "a.txt": "-c a.txt" }, "a.txt, line 1, includes a file in itself"],
    ["-r sub", { "sub/a": "" }, "which is not a file"],
    ["-r", {}, "has --requirement without a path"],
    ["-r 'a.txt", {}, "has a quote that is not closed"],
    [".[absent]", { "pyproject.toml": PYPROJECT }, 'has no extra "absent": use one of [fast-io, all]'],
    ["-e .", { "setup.py": "setup(install_requires=[])" }, "stands for the dependencies in setup.py"],
    ["a\n".repeat(10_001), {}, "has more than 10000 requirements or 400 KiB"],
  ])("case %# is refused", (text, files, message) => expect(() => linesOf(text, files)).toThrow(message));

  test("a link does not lead out of the code", () => {
    const root = tree({ "requirements.txt": "-r link.txt" });
    symlinkSync("../outside.txt", `${root}/link.txt`);
    expect(() => findRequirements({ root })).toThrow("is outside the code");
  });

  test("files that include each other twice over are read once each", () => {
    const level = (depth: number) => [`${depth}.txt`, `-r ${depth + 1}.txt\n-r ${depth + 1}.txt`];
    const files = Object.fromEntries(Array.from({ length: 40 }, (_, depth) => level(depth)));
    expect(linesOf("-r 0.txt", { ...files, "40.txt": "a" })).toEqual(["a"]);
  });

  test("any path survives being written as an option", () =>
    holds(
      fc.property(fc.string(), (path) => {
        const option = { name: "--find-links", value: `./${path}` };
        expect(parseOptions(formatOption(option))).toEqual([option]);
      }),
    ));
});

test.each<Files>([
  ...[
    "-i https://me:hunter2@index.test/simple",
    "-i https://${USER}:hunter2@index.test/simple",
    "--extra-index-url=https://me:hun/hunter2@index.test/simple",
    "git+https://hunter2@host.test/a.git",
    "-e git+https://hunter2:x-oauth-basic@host.test/a.git",
    "a @ https://host.test/a.whl?token=hunter2",
    "-r https://me:hunter2@host.test/a.txt",
  ].map((line) => ({ "requirements.txt": line })),
  { "requirements.txt": "-c pins.txt", "pins.txt": "-i https://me:hunter2@index.test" },
  { "pyproject.toml": '[project]\ndependencies = ["a @ https://me:hunter2@host.test/a.whl"]' },
])("the credential in %j is refused, and not shown", (files) => {
  expect(() => find(files)).toThrow(/has a password or token in a URL.*\$\{NAME\}.*--secret.*packages/);
  expect(() => find(files)).not.toThrow("hunter2");
});

describe("a pyproject.toml", () => {
  test("may take its dependencies from files", () => {
    const text = '[project]\ndynamic = ["dependencies"]\n[tool.setuptools.dynamic]\ndependencies = { file = FILES }';
    const files = { "a.in": "a # why", "b.in": "b" };
    expect(ofPyproject(text.replace("FILES", '["a.in", "b.in"]'), files)).toEqual(["a", "b"]);
    expect(linesOf("-e .\nc", { "pyproject.toml": text.replace("FILES", '"a.in"'), ...files })).toEqual(["a", "c"]);
    const locked = { "pyproject.toml": text.replace("FILES", '"a.in"'), "a.in": "a==1 --hash=sha256:aa" };
    expect(linesOf("-e .", locked)).toEqual([locked["a.in"]]);
  });

  test.each([
    ['"^1.2.3"', "a>=1.2.3,<2"],
    ['"^0.2.3"', "a>=0.2.3,<0.3"],
    ['"^0.0.3"', "a>=0.0.3,<0.0.4"],
    ['"^0.0"', "a>=0.0,<0.1"],
    ['"~1.2.3"', "a>=1.2.3,<1.3"],
    ['"~1"', "a>=1,<2"],
    ['"~=1.2"', "a~=1.2"],
    ['"1.2.*"', "a==1.2.*"],
    ['"*"', "a"],
    ['">= 1.2, < 1.5"', "a>=1.2,<1.5"],
    [
      `{ version = "1", extras = ["x"], python = "^3.10", markers = "os_name == 'posix'" }`,
      `a[x]==1; python_version >= "3.10" and python_version < "4" and (os_name == 'posix')`,
    ],
  ])("Poetry's %s is %s", (constraint, line) => {
    const others = 'python = "^3.10"\nb = { version = "1", optional = true }';
    expect(ofPyproject(`[tool.poetry.dependencies]\n${others}\na = ${constraint}`)).toEqual([line]);
  });

  test.each([
    ['[project]\ndependencies = ["a" "hunter2"]', /^pyproject.toml, line 2, is not TOML \([^\n]*\): fix that line$/],
    ["[project.dependencies]\na = 1", "project.dependencies in pyproject.toml is not a list"],
    ['[project]\ndynamic = ["dependencies"]', "leaves the dependencies to a build"],
    ['[tool.poetry.dependencies]\na = { path = "../a" }', "tool.poetry.dependencies.a in pyproject.toml needs Poetry"],
    ['[tool.poetry.dependencies]\na = "1 || 2"', "poetry export"],
    ['[project]\ndependencies = ["A_b>1"]\n[tool.uv.sources]\na-b = { workspace = true }', "uv export"],
  ])("%j is refused", (text, message) => expect(() => ofPyproject(text)).toThrow(message));
});
