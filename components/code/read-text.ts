import { existsSync, readFileSync, statSync } from "node:fs";
import { refuse } from "../../operator/api/invalid-input";

const MAX_BYTES = 32 * 2 ** 20;

/** Returns the text without a byte order mark, and with `\n` between lines. Errors call the file `name`. */
export function readText(path: string, name: string): string {
  if (statSync(path).size > MAX_BYTES) refuse(name, undefined, `is larger than ${MAX_BYTES / 2 ** 20} MiB: shorten it`);
  try {
    const bytes = readFileSync(path);
    // `pip freeze > requirements.txt` writes UTF-16 in Windows PowerShell, and pip reads that.
    return new TextDecoder(bytes[0] === 0xff ? "utf-16le" : "utf-8").decode(bytes).replace(/\r\n?/g, "\n");
  } catch (error) {
    return refuse(name, undefined, `cannot be read (${(error as NodeJS.ErrnoException).code}): check its permissions`);
  }
}

export function isFile(path: string): boolean {
  return existsSync(path) && statSync(path).isFile();
}

export function isDirectory(path: string): boolean {
  return existsSync(path) && statSync(path).isDirectory();
}
