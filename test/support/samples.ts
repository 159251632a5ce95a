import { existsSync, readdirSync, readFileSync } from "node:fs";
import { parseAllDocuments } from "yaml";

const SAMPLES = `${__dirname}/../../../shared/samples`;
const isPresent = existsSync(SAMPLES);

/** Other projects' files are not kept in this one. Without them, these tests are skipped and say so. */
export function describeWithSamples(title: string, tests: () => void) {
  if (isPresent) return describe(title, tests);
  console.warn(`Skipped, as ../shared/samples is absent: ${title}`);
  test.skip(title, () => {});
}

export const sampleText = (path: string) => readFileSync(`${SAMPLES}/${path}`, "utf8");

export const sampleDocuments = (path: string): any[] =>
  parseAllDocuments(sampleText(path))
    .map((document) => document.toJS())
    .filter(Boolean);

export const samplesIn = (folder: string, suffix: string) =>
  readdirSync(`${SAMPLES}/${folder}`)
    .filter((name) => name.endsWith(suffix))
    .map((name) => `${folder}/${name}`);
