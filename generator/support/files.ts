import { readdirSync, readFileSync, renameSync, statSync } from "node:fs";
import { relative, resolve, sep } from "node:path";
import { parse, printParseErrorCode, type ParseError } from "jsonc-parser";
import { NotJson } from "../../runtime/core/json-copy.js";
import { parseDocument, type MayRound } from "../../runtime/core/json-text/read.js";
import { compareText, type Json } from "../../runtime/core/json.js";
import { exactText, Journal, removeFile, type Edit } from "./journal.js";
import { inputError, messageOf, ProblemsError, type Problem } from "./problem.js";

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
    const [message, remedy] = ["The file is not UTF-8 text.", "Save it as UTF-8."];
    throw inputError({ code: "file-unreadable", file, message, remedy });
  }
}

/** Throws a `ProblemsError` that names the line if the file is missing or is not JSON. */
export function readJson(root: string, file: string, mayRound?: MayRound): Json {
  const unreadable = (message: string): ProblemsError =>
    inputError({ code: "file-unreadable", file, message, remedy: "Check the path." });
  let text: string | undefined;
  try {
    text = readText(root, file);
  } catch (error) {
    if (error instanceof ProblemsError) throw error;
    throw unreadable(`The file cannot be read: ${messageOf(error)}.`);
  }
  if (text === undefined) throw unreadable("There is no such file.");
  return parseJson(text, file, mayRound);
}

export function parseJson(text: string, file: string, mayRound?: MayRound): Json {
  try {
    return parseDocument(text, mayRound);
  } catch (thrown) {
    throw new ProblemsError([jsonProblem(thrown, text, file)]);
  }
}

/** Says where and why the reader of JSON text refused `text`. */
export function jsonProblem(thrown: unknown, text: string, file: string): Problem {
  const problem = (code: string, offset: number, message: string, remedy: string): Problem => {
    return { code, file, ...positionOf(text, offset), message, remedy, unreadable: true };
  };
  if (thrown instanceof NotJson) {
    const remedy =
      thrown.reason === "repeat"
        ? "Merge the two, or remove one."
        : `Keep integers within ±${Number.MAX_SAFE_INTEGER}, or write it as a string.`;
    return problem("invalid-json", thrown.offset ?? 0, thrown.message, remedy);
  }
  const conflict = text.search(/^<{7}( |\r?$)/m);
  if (conflict !== -1) {
    const message = "The file holds merge conflict markers.";
    return problem("merge-conflict", conflict, message, "Resolve the conflict.");
  }
  // JSON.parse gives no position for many faults, so a second parser finds it.
  const errors: ParseError[] = [];
  parse(text, errors, { disallowComments: true });
  const [first] = errors;
  const cause = first && printParseErrorCode(first.error).replace(/\B[A-Z]/g, " $&");
  const message = `The file is not valid JSON: ${cause?.toLowerCase() ?? "it cannot be parsed"}.`;
  const remedy = "Fix the syntax, and save the file as UTF-8.";
  return problem("invalid-json", first?.offset ?? 0, message, remedy);
}

export function positionOf(text: string, offset: number): { line: number; column: number } {
  const before = text.slice(0, offset);
  return { line: before.split("\n").length, column: offset - before.lastIndexOf("\n") };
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
