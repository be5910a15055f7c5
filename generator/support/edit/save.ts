// Writing a change to the user's own files: all of it, or none.
import { existsSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { removeFiles, writeFiles, type Files } from "../files.js";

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

/** With its BOM. Each file was read before, so it is known to be UTF-8. */
function exactText(root: string, file: string): string {
  return readFileSync(resolve(root, file), "utf8");
}
