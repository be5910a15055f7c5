import { readdirSync, readFileSync, renameSync, statSync } from "node:fs";
import { relative, resolve, sep } from "node:path";
import { compareText } from "../../runtime/core/json.js";
import { exactText, Journal, removeFile, type Edit } from "./journal.js";
import { inputError } from "./problem.js";

/** File contents by path. */
export type Files = Map<string, string>;

const decoder = new TextDecoder("utf-8", { fatal: true });

/** A file's text without its BOM, or `undefined` if there is no such file. */
export function readText(root: string, file: string): string | undefined {
  const path = resolve(root, file);
  if (statSync(path, { throwIfNoEntry: false }) === undefined) return undefined;
  const bytes = readFileSync(path);
  try {
    return decoder.decode(bytes);
  } catch {
    const isUtf16 = ["fffe", "feff"].includes(bytes.toString("hex", 0, 2));
    const message = isUtf16 ? "The file is UTF-16 text." : "The file is not UTF-8 text.";
    const remedy = "Save it as UTF-8.";
    throw inputError({ code: "file-unreadable", file, message, remedy });
  }
}

export function isFile(root: string, file: string): boolean {
  return statSync(resolve(root, file), { throwIfNoEntry: false })?.isFile() ?? false;
}

function isFolder(root: string, folder: string): boolean {
  return statSync(resolve(root, folder), { throwIfNoEntry: false })?.isDirectory() ?? false;
}

/** The names in a folder, sorted; none if there is no such folder. */
export function listFolder(root: string, folder: string): string[] {
  return isFolder(root, folder) ? readdirSync(resolve(root, folder)).toSorted(compareText) : [];
}

/** The paths of the files in a folder and below it, sorted. Links are not followed. */
export function filesUnder(root: string, folder: string): string[] {
  if (!isFolder(root, folder)) return [];
  return readdirSync(resolve(root, folder), { withFileTypes: true })
    .flatMap((entry) => {
      const path = `${folder}/${entry.name}`;
      return entry.isDirectory() ? filesUnder(root, path) : entry.isFile() ? [path] : [];
    })
    .sort(compareText);
}

/**
 * For files that can be made again. Each is replaced whole, so an interrupted command never leaves
 * half of one. The user's own files go through `saveEdits`.
 */
export function writeFiles(root: string, files: Files): void {
  if (files.size === 0) return;
  const journal = Journal.open(
    root,
    [...files.keys()].map((file) => ({ file })),
  );
  try {
    for (const [file, text] of files) {
      journal.stage(file, text);
      renameSync(journal.staged(file), resolve(root, file));
    }
  } finally {
    journal.close();
  }
}

/** Also removes the folders that this leaves empty. */
export function removeFiles(root: string, files: Iterable<string>): void {
  for (const file of files) removeFile(root, file);
}

/** git may check a file out with CRLF; that is no edit. */
export function withLf(text: string): string {
  return text.replaceAll("\r\n", "\n");
}

export function relativePath(root: string, path: string): string {
  return relative(root, resolve(root, path)).replaceAll(sep, "/");
}

const BOM = "\uFEFF";

/**
 * Makes all of the edits or none, even if the process is killed. The user's files keep their BOM. If
 * `finish` fails, the edits are undone. If it is killed they stay, so a second run must call it too.
 */
export async function saveEdits(
  root: string,
  written: Files,
  removed: string[] = [],
  finish?: () => Promise<unknown>,
): Promise<void> {
  const edits = [...new Set([...written.keys(), ...removed])].map((file): Edit => {
    const before = exactText(root, file);
    const text = removed.includes(file) ? undefined : written.get(file);
    const needsBom = before?.startsWith(BOM) && text?.startsWith(BOM) === false;
    return { file, before, after: needsBom ? BOM + text : text };
  });
  applyEdits(root, edits);
  try {
    await finish?.();
  } catch (error) {
    // An editor may have saved one of them meanwhile, and that text builds on the rest.
    if (edits.every(({ file, after }) => exactText(root, file) === after)) {
      const reversed = edits.map(({ file, before, after }) => ({
        file,
        before: after,
        after: before,
      }));
      applyEdits(root, reversed);
    }
    throw error;
  }
}

function applyEdits(root: string, edits: Edit[]): void {
  const needed = edits.filter(({ before, after }) => before !== after);
  if (needed.length > 0) Journal.open(root, needed).apply();
}
