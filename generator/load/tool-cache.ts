// Spares gen from checking and normalising a definition that gives what it gave the last time.
// Every definition is still run, and the key is its value, so it may read a file or the environment.
import type { Config, Tool } from "../project/model.js";
import { definitionPath } from "../project/names.js";
import { cacheKey, DiskCache } from "../support/disk-cache.js";
import { listFolder } from "../support/files.js";
import { valueKey } from "./value-key.js";
import { buildTool, type ToolSource } from "./tool.js";

export class ToolCache {
  readonly #disk = new DiskCache<Tool>("tools");
  #used = new Map<string, Tool>();

  /** The same as `buildTool`. */
  build(config: Config, source: ToolSource, typeName: string): ReturnType<typeof buildTool> {
    const key = keyOf(config, source, typeName);
    if (key === undefined) return buildTool(config, source, typeName);
    const tool = this.#disk.read(config.root, key);
    const built = tool ? { tool, problems: [] } : buildTool(config, source, typeName);
    if (built.tool !== undefined && built.problems.length === 0) this.#used.set(key, built.tool);
    return built;
  }

  /** Stores the tools that were built since the last call, and forgets the rest. */
  keep(root: string): void {
    this.#disk.replace(root, this.#used);
    this.#used = new Map();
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
