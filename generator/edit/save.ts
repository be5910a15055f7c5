// Writing a change to the user's own files: all of it, or none.
import { isUtf8 } from "node:buffer";
import { existsSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { removeFiles, writeFiles } from "../files.js";
import type { Files } from "../model.js";
import { ProblemsError } from "../problem.js";

const BOM = "\uFEFF";

/** A file keeps its BOM. If writing fails, or `finish` does, every file is put back. */
export async function saveEdits(
  root: string,
  written: Files,
  removed: string[] = [],
  finish?: () => Promise<unknown>,
): Promise<void> {
  const before: Files = new Map(
    [...written.keys(), ...removed]
      .filter((file) => existsSync(resolve(root, file)))
      .map((file) => [file, exactText(root, file)]),
  );
  const marked = (file: string, text: string): [string, string] => [
    file,
    before.get(file)?.startsWith(BOM) ? BOM + text : text,
  ];
  try {
    writeFiles(root, new Map([...written].map(([file, text]) => marked(file, text))));
    removeFiles(root, removed);
    await finish?.();
  } catch (error) {
    const differs = ([file, text]: [string, string]): boolean =>
      !existsSync(resolve(root, file)) || exactText(root, file) !== text;
    writeFiles(root, new Map([...before].filter(differs)));
    removeFiles(
      root,
      [...written.keys()].filter((file) => !before.has(file)),
    );
    throw error;
  }
}

function exactText(root: string, file: string): string {
  const bytes = readFileSync(resolve(root, file));
  if (isUtf8(bytes)) return bytes.toString("utf8");
  throw new ProblemsError([
    {
      code: "file-not-utf8",
      file,
      message: "The file is not UTF-8, so rewriting it would damage some of its characters.",
      remedy: "Save it as UTF-8.",
      unreadable: true,
    },
  ]);
}
