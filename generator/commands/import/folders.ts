import type { Config } from "../../project/model.js";
import { fileSafe } from "../../project/names.js";
import { listFolder } from "../../support/files.js";

/** Names that mean something else in `definitions/` or `generated/`. */
const RESERVED = [
  "json",
  "index.ts",
  "catalog.ts",
  "agents.ts",
  "routing.json",
  "package.json",
  "node_modules",
];

const MAX_LENGTH = 100;

/** A folder for each new tool, distinct from all others even on a disk that ignores case. */
export function newFolders(config: Config, names: string[]): Map<string, string> {
  const inUse = [...RESERVED, ...listFolder(config.root, config.definitions)];
  const taken = new Set(inUse.map((name) => name.toLowerCase()));
  const needsChange = (name: string): number => Number(fileSafe(name) !== name);
  return new Map(
    names
      .toSorted((a, b) => needsChange(a) - needsChange(b))
      .map((name) => {
        const base = fileSafe(name.slice(0, MAX_LENGTH));
        let folder = base;
        for (let count = 2; taken.has(folder.toLowerCase()); count += 1)
          folder = `${base}_${count}`;
        taken.add(folder.toLowerCase());
        return [name, folder];
      }),
  );
}
