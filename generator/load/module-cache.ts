import { readText } from "../support/files.js";
import { loadModules, type Exports, type LoadedModules } from "./modules.js";

/** Anything else, such as `node:fs`, could give a definition something that its text does not show. */
const PURE_PACKAGE =
  /^package:(toolpin|(@sinclair\/)?typebox|zod|valibot|@valibot\/to-json-schema|arktype)(\/|$)/;

type Entry = { exports: Exports; texts: [file: string, text: string][] };

/** For a watcher: runs a definition again only if its text, or that of what it imports, has changed. */
export class ModuleCache {
  #entries = new Map<string, Entry>();

  async load(root: string, files: string[]): Promise<LoadedModules<Exports>> {
    const texts = new Map<string, string | undefined>();
    const isSame = ([file, text]: [string, string]): boolean => {
      if (!texts.has(file)) texts.set(file, currentText(root, file));
      return texts.get(file) === text;
    };
    const wanted = new Set(files);
    const entries = new Map(
      [...this.#entries].filter(([file, entry]) => wanted.has(file) && entry.texts.every(isSame)),
    );
    const loaded = await loadModules(
      root,
      files.filter((file) => !entries.has(file)),
    );
    const kept = [...entries].map(([file, { exports }]): [string, Exports] => [file, exports]);
    const sources = [...entries.values()].flatMap((entry) => entry.texts.map(([file]) => file));
    // A problem may lie in a file that did load, and has to be found again.
    for (const [file, exports] of loaded.problems.length > 0 ? [] : loaded.modules) {
      const read = textsBehind(file, loaded);
      if (read !== undefined) entries.set(file, { exports, texts: read });
    }
    this.#entries = entries;
    return {
      ...loaded,
      modules: new Map([...kept, ...loaded.modules]),
      sources: [...new Set([...sources, ...loaded.sources])],
    };
  }
}

/** A file and all that it imports, as they were run; nothing if it is not a function of those alone. */
function textsBehind(start: string, { graph }: LoadedModules<Exports>): Entry["texts"] | undefined {
  const texts: Entry["texts"] = [];
  const files = new Set([start]);
  for (const file of files) {
    if (PURE_PACKAGE.test(file)) continue;
    const node = graph.get(file);
    if (node === undefined) return undefined;
    texts.push([file, node.text]);
    for (const imported of node.imports) files.add(imported);
  }
  return texts;
}

function currentText(root: string, file: string): string | undefined {
  try {
    return readText(root, file);
  } catch {
    // Loading it says why it cannot be read.
    return undefined;
  }
}
