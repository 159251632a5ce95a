// The dependencies that a pyproject.toml declares.
import { z } from "zod";
import { refuse } from "../../operator/api/invalid-input";
import { ownValue } from "../../operator/api/tree";
import { normalise, packageOf } from "../../operator/core/dependencies";
import { parseToml } from "./toml";
import { poetryLines } from "./poetry";

const texts = z.array(z.string());
const lists = z.record(z.string(), texts);
const table = z.record(z.string(), z.unknown());
const fromFiles = z.object({ file: z.union([z.string(), texts]) });

const projectSchema = z.object({
  name: z.string(),
  dependencies: texts,
  "optional-dependencies": lists,
  dynamic: texts,
});
const dynamicSchema = z.object({ dependencies: fromFiles, "optional-dependencies": z.record(z.string(), fromFiles) });
const toolSchema = z.object({
  setuptools: z.object({ dynamic: dynamicSchema.partial().prefault({}) }).prefault({}),
  poetry: z.object({ dependencies: table, extras: lists }).partial().prefault({}),
  uv: z.object({ sources: table }).partial().prefault({}),
});
const pyprojectSchema = z.object({ project: projectSchema.partial().prefault({}), tool: toolSchema.prefault({}) });

type Pyproject = z.output<typeof pyprojectSchema>;

export interface Declared {
  readonly specifiers: readonly string[];
  /** Requirements files, relative to the project. */
  readonly files: readonly string[];
}

/** Names of packages and extras are equal if they differ only in case and punctuation. */
function byName<Value>(map: Record<string, Value> = {}): Record<string, Value> {
  return Object.fromEntries(Object.entries(map).map(([name, value]) => [normalise(name), value]));
}

/** Returns the names in a text such as `[a, b]`. */
export const extrasIn = (text = ""): string[] => text.match(/[\w.-]+/g) ?? [];

/** Returns undefined if the file says nothing about dependencies, as when it only configures tools. */
export function dependenciesInPyproject(text: string, extras: readonly string[], file: string): Declared | undefined {
  const pyproject = parseToml(pyprojectSchema, text, file);
  const { project, tool } = pyproject;
  if (!project.dependencies && tool.poetry.dependencies) return fromPoetry(pyproject, extras, file);
  const dynamic = tool.setuptools.dynamic.dependencies;
  if (project.dynamic?.includes("dependencies") && !dynamic)
    refuse(
      `project.dynamic in ${file}`,
      undefined,
      "leaves the dependencies to a build: list them in a requirements.txt",
    );
  const optional = fromExtras(pyproject, extras, file);
  if (!(project.dependencies ?? dynamic ?? extras[0])) return undefined;
  const specifiers = [project.dependencies, optional.specifiers].flatMap((list) => list ?? []);
  checkSources(pyproject, specifiers, file);
  return { specifiers, files: [dynamic, ...optional.dynamic].flatMap((each) => each?.file ?? []) };
}

function unknownExtra(extra: string, known: object, file: string): never {
  return refuse(file, undefined, `has no extra "${extra}": use one of [${Object.keys(known).join(", ")}]`);
}

function fromPoetry({ tool: { poetry } }: Pyproject, extras: readonly string[], file: string): Declared {
  const known = byName(poetry.extras);
  const wanted = extras.flatMap((extra) => ownValue(known, normalise(extra)) ?? unknownExtra(extra, known, file));
  return { specifiers: poetryLines(poetry.dependencies!, wanted, file), files: [] };
}

function fromExtras(
  { project, tool }: Pyproject,
  extras: readonly string[],
  file: string,
): { specifiers: string[]; dynamic: z.output<typeof fromFiles>[] } {
  const known = {
    ...byName(tool.setuptools.dynamic["optional-dependencies"]),
    ...byName(project["optional-dependencies"]),
  };
  const result: ReturnType<typeof fromExtras> = { specifiers: [], dynamic: [] };
  // An extra may name other extras of its own project. A Set's loop also visits what is added meanwhile.
  const wanted = new Set(extras.map(normalise));
  const isOwn = (specifier: string): boolean => packageOf(specifier) === normalise(project.name ?? "");
  for (const extra of wanted) {
    const listed = ownValue(known, extra) ?? unknownExtra(extra, known, file);
    if (!Array.isArray(listed)) result.dynamic.push(listed);
    const specifiers = Array.isArray(listed) ? listed : [];
    result.specifiers.push(...specifiers.filter((each) => !isOwn(each)));
    for (const own of specifiers.filter(isOwn).flatMap((each) => extrasIn(/\[[^[\]]*\]/.exec(each)?.[0])))
      wanted.add(normalise(own));
  }
  return result;
}

/** pip would fetch a package of the same name from its index, which may be anybody's. */
function checkSources({ tool }: Pyproject, specifiers: readonly string[], file: string): void {
  const sources = byName(tool.uv.sources);
  const name = specifiers.map(packageOf).find((each) => Object.hasOwn(sources, each));
  const remedy = "needs uv to resolve it: run `uv export --no-dev --output-file requirements.txt`";
  if (name) refuse(`tool.uv.sources.${name} in ${file}`, undefined, remedy);
}
