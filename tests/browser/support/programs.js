import { existsSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";

export const ROOT = resolve(import.meta.dirname, "../../..");

/** The first of `names` on PATH, unless the variable `setting` names another program. */
export function findProgram(setting, ...names) {
  const folders = process.env.PATH.split(delimiter);
  const candidates = names.flatMap((name) => folders.map((folder) => join(folder, name)));
  return process.env[setting] ?? candidates.find((path) => existsSync(path));
}

/** Test options that skip, with a reason, where something is missing. In CI that is a failure. */
export function needs(present, what) {
  if (!present && process.env.CI) throw new Error(`CI has no ${what}`);
  return { skip: !present && `${what} is not installed` };
}
