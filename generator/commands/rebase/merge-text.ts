// git's own merge of three texts, and telling its results from a person's.
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { ask } from "../check/git.js";

const MARKER = /^(?:<{7}|\|{7}|>{7})(?: |$)|^={7}$/;

/** `undefined` on a conflict, unless `favour` settles it. */
export function mergeText(
  base: string,
  ours: string,
  theirs: string,
  favour?: "--ours" | "--theirs",
): string | undefined {
  if (ours === theirs || base === theirs) return ours;
  if (base === ours) return theirs;
  const folder = mkdtempSync(join(tmpdir(), "toolpin-merge-"));
  try {
    const texts = { ours, base, theirs };
    for (const [name, text] of Object.entries(texts)) writeFileSync(join(folder, name), text);
    const args = ["merge-file", "--stdout", ...(favour ? [favour] : []), ...Object.keys(texts)];
    const { status, stdout } = ask(folder, args);
    return status === 0 ? stdout.toString() : undefined;
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

export function hasMarkers(text: string): boolean {
  return /^<{7}(?: |$)/m.test(text);
}

type Texts = Record<"base" | "ours" | "theirs", string | undefined>;

/** Whether git alone could have left this text, so that nothing is lost by replacing it. */
export function isLeftByGit(
  text: string | undefined,
  { base = "", ours = "", theirs = "" }: Texts,
): boolean {
  const known = [base, ours, theirs];
  if (text === undefined || known.includes(text)) return true;
  if (hasMarkers(text)) {
    const lines = new Set(known.flatMap((one) => one.split("\n")));
    return text.split("\n").every((line) => lines.has(line) || MARKER.test(line));
  }
  const favours = ["--ours", "--theirs"] as const;
  return favours.some((favour) => mergeText(base, ours, theirs, favour) === text);
}
