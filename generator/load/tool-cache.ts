// Spares gen from checking again a definition, or a published history, that is as it was last time.
// Every definition is still run, and the key is its value, so it may read a file or the environment.
import type { Config, Tool } from "../project/model.js";
import { definitionPath } from "../project/names.js";
import { isPublishedName, readPublished } from "../project/published-file.js";
import { cacheKey, DiskCache } from "../support/disk-cache.js";
import { listFolder, readText, type Files } from "../support/files.js";
import { valueKey } from "./value-key.js";
import { buildTool, type ToolSource } from "./tool.js";

type History = ReturnType<typeof readPublished>;

export class ToolCache {
  readonly #histories = new DiskCache<History>("histories");
  readonly #tools = new DiskCache<Tool>("tools");

  /** The same as `readPublished`. */
  history(config: Config, folder: string): History {
    const files = publishedFiles(config, folder);
    if (files.size === 0) return readPublished(config, folder);
    const key = cacheKey([...files].flat());
    const history = this.#histories.read(config.root, key) ?? readPublished(config, folder, files);
    // Each file gives one entry, unless it has a problem or appeared a moment ago.
    const entries = history.versions.length + history.tombstones.length;
    if (entries === files.size && history.problems.length === 0) this.#histories.add(key, history);
    return history;
  }

  /** The same as `buildTool`. */
  build(config: Config, source: ToolSource, typeName: string): ReturnType<typeof buildTool> {
    const key = keyOf(config, source, typeName);
    if (key === undefined) return buildTool(config, source, typeName);
    const tool = this.#tools.read(config.root, key);
    const built = tool ? { tool, problems: [] } : buildTool(config, source, typeName);
    if (built.tool !== undefined && built.problems.length === 0) this.#tools.add(key, built.tool);
    return built;
  }

  /** Stores what was used since the last call, and forgets the rest. */
  keep(root: string): void {
    this.#histories.save(root);
    this.#tools.save(root);
  }
}

/** None if one cannot be read; `readPublished` then says why. */
function publishedFiles(config: Config, folder: string): Files {
  const directory = definitionPath(config, { folder }, "published");
  const names = listFolder(config.root, directory).filter(isPublishedName);
  try {
    const files = names.map((name) => `${directory}/${name}`);
    return new Map(files.map((file) => [file, readText(config.root, file) ?? ""]));
  } catch {
    return new Map();
  }
}

/** There is none for a tool with saved calls, since `buildTool` reads those from the disk itself. */
function keyOf(config: Config, source: ToolSource, typeName: string): string | undefined {
  const { definition, ...stored } = source;
  const text = valueKey(definition);
  if (text === undefined) return undefined;
  if (listFolder(config.root, definitionPath(config, source, "fixtures")).length > 0)
    return undefined;
  return cacheKey([text, JSON.stringify([config, stored, typeName])]);
}
