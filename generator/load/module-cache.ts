import { readText } from "../support/files.js";
import { loadModules, type Exports, type LoadedModules } from "./modules.js";
import { textsBehind, type Texts } from "./texts-behind.js";

type Entry = { exports: Exports; texts: Texts };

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
      const read = textsBehind(file, loaded.graph);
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

function currentText(root: string, file: string): string | undefined {
  try {
    return readText(root, file);
  } catch {
    // Loading it says why it cannot be read.
    return undefined;
  }
}
