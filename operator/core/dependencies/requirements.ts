// What the operator needs to know of the lines of pip's requirements file. pip itself reads them in full.
import { ARCHIVE, logicalLines, packageOf, parseOptions, pathInRequirement } from "./pip-syntax";

/** The lines or files behind these options are not known here. */
const INCLUDING_OPTIONS = ["--requirement", "--editable"];
const LOCATING_OPTIONS = [...INCLUDING_OPTIONS, "--constraint", "--find-links", "--index-url", "--extra-index-url"];
const AFTER_NAME = /^[a-z\d][\w.-]*\s*(?:\[[^\]]*\]\s*)?((?:[@<>=!~;(]|--).*|)$/is;
const EXACT_VERSION = /^\(?\s*===?\s*[\w.!+-]+\s*\)?\s*($|;|--)/;

export interface Requirement {
  readonly line: string;
  /** The package's name, normalised as an index does. */
  readonly name?: string;
  /** The file, directory or URL that the line names. */
  readonly location?: string;
  /** False if the line may mean other files tomorrow. */
  readonly isPinned: boolean;
}

/** An item may be a whole file, with comments and continued lines. */
export function parseRequirements(items: readonly string[] = []): Requirement[] {
  return logicalLines(items.join("\n")).map(({ text: line }) => ({
    line,
    ...(line.startsWith("-") ? describeOptions(line) : describePackage(line)),
  }));
}

function describeOptions(line: string): Omit<Requirement, "line"> {
  const options = parseOptions(line) ?? [];
  const locations = options.filter(({ name }) => LOCATING_OPTIONS.includes(name)).map(({ value }) => value);
  return {
    location: locations.find((location) => placeOf({ location }) !== "network") ?? locations[0],
    isPinned: !options.some(({ name }) => INCLUDING_OPTIONS.includes(name)),
  };
}

function describePackage(line: string): Omit<Requirement, "line"> {
  const location = pathInRequirement(line)?.path;
  const [, rest] = AFTER_NAME.exec(line) ?? [];
  // The name of a wheel's file looks like a package's.
  const isNamed = rest !== undefined && (location === undefined || rest.startsWith("@"));
  const isPinned = location ? ARCHIVE.test(location) : EXACT_VERSION.test(rest ?? "");
  return { name: isNamed ? packageOf(line) : undefined, location, isPinned };
}

/** A location that starts with a variable counts as a URL, because a variable is the way to pass one with a token. */
export function placeOf({ location }: Pick<Requirement, "location">): "code" | "pod" | "network" {
  if (location === undefined || /^(\$\{|(?!file:)[a-z][-+.a-z\d]*:\/\/)/i.test(location)) return "network";
  return /^(file:)?[/~]/i.test(location) ? "pod" : "code";
}

/** Returns the URL that replaces the default index, if a line gives one. */
export function indexOf(requirements: readonly Requirement[]): string | undefined {
  const options = requirements.flatMap(({ line }) => (line.startsWith("-") && parseOptions(line)) || []);
  return options.findLast(({ name }) => name === "--index-url")?.value;
}
