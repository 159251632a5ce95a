// Gathers a project's requirements into one list of pip's lines, which mean the same in a file at the code's root.
import { existsSync, realpathSync } from "node:fs";
import { basename, dirname, isAbsolute, join, relative, resolve } from "node:path";
import { unescape } from "node:querystring";
import { refuse } from "../../operator/api/invalid-input";
import { hasLiteralCredential, VARIABLE } from "../../operator/api/requirement-credentials";
import {
  formatOption,
  logicalLines,
  parseOptions,
  pathInRequirement,
  type Option,
} from "../../operator/core/dependencies";
import { pathWithin } from "../code/list-files";
import { BUILD_FILES } from "../code/python-project";
import { isFile, readText } from "../code/read-text";
import { dependenciesInPyproject, extrasIn } from "./pyproject";

const MAX_DEPTH = 50;
const MAX_PATH_SHOWN = 200;
const HASH = /\s--hash[= ]/;
/** How uv, PDM and Hatch write a path from the project's directory. */
const PROJECT_URL = /^(file:\/*\$\{PROJECT_ROOT\}|\{root:uri\})/;
const CREDENTIAL_REMEDY =
  "has a password or token in a URL, which anyone who may read the job would see: write ${NAME} in its place and " +
  "set NAME from a Secret (run's --secret NAME=SECRET:KEY), or name the index in the stack's packages";

/** A file or directory that pip will open, by its path from the code's root. */
export interface NamedPath {
  readonly path: string;
  /** The file and line that name it. */
  readonly place: string;
}

interface Source {
  /** Such as `requirements.txt, line 3,`, to start a message. */
  readonly place: string;
  readonly directory: string;
  /** The files that include one another down to this one. */
  readonly chain: readonly string[];
  /** Whether pip reads the file itself, as it does with constraints. Such a file is only checked. */
  readonly isSent: boolean;
}

export class Collector {
  readonly named: NamedPath[] = [];
  private readonly own: string[] = [];
  /** The project's dependencies that a line such as `-e .` stands for. */
  private readonly implied = new Set<number>();
  private readonly visited = new Set<string>();

  /** Both are real paths. `project` is where its author would run pip, and is `root` or a directory below it. */
  constructor(
    private readonly root: string,
    private readonly project: string,
  ) {}

  /** A file with hashes pins every package already, and pip refuses a line without a hash beside them. */
  get lines(): string[] {
    if (!this.own.some((line) => HASH.test(line))) return this.own;
    return this.own.filter((line, index) => !this.implied.has(index) || line.startsWith("-") || HASH.test(line));
  }

  nameOf(file: string): string {
    return pathWithin(this.root, file) ?? relative(".", file);
  }

  addFile(file: string, chain: readonly string[] = [], isSent = false): void {
    const key = `${isSent} ${file}`;
    if (this.visited.has(key)) return;
    this.visited.add(key);
    const name = this.nameOf(file);
    for (const { number, text } of logicalLines(readText(file, name))) {
      const place = `${name}, line ${number},`;
      this.addLine(text, { place, directory: dirname(file), chain: [...chain, file], isSent });
    }
  }

  /** Adds lines such as `pandas>=2` from a TOML file or a script's header. */
  addSpecifiers(specifiers: readonly string[], file: string): void {
    for (const [index, specifier] of specifiers.entries()) {
      const place = `dependency ${index + 1} in ${this.nameOf(file)}`;
      const text = specifier.trim().replace(/\s+/g, " ");
      if (!/^[a-z\d]/i.test(text)) refuse(place, undefined, 'is not a package: write one such as "pandas>=2"');
      this.addLine(text, { place, directory: dirname(file), chain: [file], isSent: false });
    }
  }

  /** Returns false if the file declares no dependencies. */
  addPyproject(file: string, extras: readonly string[] = []): boolean {
    const key = `[${extras.join()}] ${file}`;
    if (this.visited.has(key)) return true;
    this.visited.add(key);
    const name = this.nameOf(file);
    const declared = dependenciesInPyproject(readText(file, name), extras, name);
    if (!declared) return false;
    this.addSpecifiers(declared.specifiers, file);
    const source = {
      place: `tool.setuptools.dynamic in ${name}`,
      directory: dirname(file),
      chain: [file],
      isSent: false,
    };
    for (const path of declared.files) this.include(path, source);
    return true;
  }

  private addLine(text: string, source: Source): void {
    if (hasLiteralCredential(text)) refuse(source.place, undefined, CREDENTIAL_REMEDY);
    if (!text.startsWith("-")) return this.addRequirement(text, source);
    const options = parseOptions(text) ?? refuse(source.place, undefined, "has a quote that is not closed: close it");
    const editable = options.find(({ name }) => name === "--editable")?.value;
    // An editable package would point into the installer's copy of the code, which no pod has.
    if (editable) return this.addRequirement(editable, source);
    const kept = options.map((option) => this.resolveOption(option, source));
    const isUnchanged = kept.every((option, index) => option === options[index]);
    this.add(isUnchanged ? text : kept.flatMap((option) => (option ? formatOption(option) : [])).join(" "), source);
  }

  private add(line: string, { isSent }: Source): void {
    if (line && !isSent) this.own.push(line);
  }

  /** Returns the option as pip should see it, or undefined if the lines of its file have taken its place. */
  private resolveOption(option: Option, source: Source): Option | undefined {
    const { name, value } = option;
    if (!["--requirement", "--constraint", "--find-links", "--editable"].includes(name)) return option;
    if (!value) refuse(source.place, undefined, `has ${name} without a path: add one`);
    const path = this.localPath(value, source, name === "--requirement");
    if (path === undefined) return option;
    if (name === "--find-links")
      return { name, value: this.send(this.find(path, source, [source.directory, this.project, this.root]), source) };
    const isSent = source.isSent || name === "--constraint";
    const file = this.include(path, { ...source, isSent });
    return isSent ? { name, value: this.send(file, source) } : undefined;
  }

  private include(path: string, source: Source): string {
    const { place, chain } = source;
    const file = this.find(path, source, [source.directory]);
    if (!isFile(file)) refuse(place, undefined, `names ${path}, which is not a file: check the path`);
    // A file that the user named outright may be anywhere, and so may the files that it includes.
    if (pathWithin(this.root, chain[0]!) !== undefined) this.pathInCode(file, source);
    if (chain.includes(file)) {
      const cycle = [...chain.slice(chain.indexOf(file)), file].map((each) => this.nameOf(each)).join(" → ");
      refuse(place, undefined, `includes a file in itself (${cycle}): remove that line`);
    }
    if (chain.length >= MAX_DEPTH) refuse(place, undefined, `nests more than ${MAX_DEPTH} files: join some of them`);
    this.addFile(file, chain, source.isSent);
    return file;
  }

  private addRequirement(text: string, source: Source): void {
    const given = pathInRequirement(text);
    const path = given && this.localPath(given.path, source);
    if (!given || !path) return this.add(text, source);
    // pip starts these paths from where it runs, and not from the file.
    const found = this.find(path, source, [this.project, source.directory, this.root]);
    if (found === this.project) this.addOwnDependencies(extrasIn(given.extras), source);
    else this.add(this.send(found, source) + given.extras + given.rest, source);
  }

  /** The project itself travels as the job's code, so only what it depends on is installed. */
  private addOwnDependencies(extras: readonly string[], { place, isSent }: Source): void {
    if (isSent) return;
    const [pyproject, ...setupFiles] = BUILD_FILES.map((name) => join(this.project, name));
    const start = this.own.length;
    const isDeclared = isFile(pyproject!) && this.addPyproject(pyproject!, extras);
    for (let index = start; index < this.own.length; index++) this.implied.add(index);
    const setup = isDeclared ? undefined : setupFiles.find(listsDependencies);
    if (setup) {
      const remedy = "which only a build can read: list them in place of that line";
      refuse(place, undefined, `stands for the dependencies in ${basename(setup)}, ${remedy}`);
    }
  }

  /** Returns undefined for what only the pod can find: a URL, a path with a variable, or a path in the image. */
  private localPath(value: string, { directory }: Source, mayBeOutside = false): string | undefined {
    const given = value.replace(PROJECT_URL, () => directory);
    const path = given.startsWith("file:") ? unescape(given.replace(/^file:(\/\/(localhost)?)?|#.*/g, "")) : given;
    if (/^[a-z][-+.a-z\d]+:/i.test(path) || path.search(VARIABLE) >= 0) return undefined;
    if (!isAbsolute(path)) return path;
    const isOurs = existsSync(path) && (mayBeOutside || pathWithin(this.root, realpathSync(path)) !== undefined);
    return isOurs ? path : undefined;
  }

  private find(path: string, { place }: Source, directories: readonly string[]): string {
    const found = directories.map((directory) => resolve(directory, path)).find((each) => existsSync(each));
    return found
      ? realpathSync(found)
      : refuse(place, undefined, `names ${path.slice(0, MAX_PATH_SHOWN)}, which does not exist: check the path`);
  }

  private pathInCode(file: string, { place }: Source): string {
    const fault = `names ${relative(this.root, file)}, which is outside the code: move it in, or send a directory that holds both`;
    return pathWithin(this.root, file) ?? refuse(place, undefined, fault);
  }

  /** Notes that pip needs a path, and returns it as a line should have it. */
  private send(file: string, source: Source): string {
    const path = this.pathInCode(file, source);
    this.named.push({ path, place: source.place });
    return `./${path}`;
  }
}

export function listsDependencies(setupFile: string): boolean {
  return isFile(setupFile) && readText(setupFile, basename(setupFile)).includes("install_requires");
}
