import { compareText, isJsonObject, type JsonObject } from "../../runtime/core/json.js";
import { parseRouting } from "../../runtime/routing/index.js";
import type { Config, Project, Tool } from "../project/model.js";
import { definitionPath, typeNames } from "../project/names.js";
import { readPublished } from "../project/published-file.js";
import { parseJson, readText, type Files } from "../support/files.js";
import { collecting, ProblemsError, stopOn, type Problem } from "../support/problem.js";
import { loadConfig } from "./config.js";
import { assertAgents, assertToolDefinition } from "./definition-shape.js";
import { AGENTS_FILE, readLayout, ROUTING_FILE, TOOL_FILE } from "./folders.js";
import type { ModuleCache } from "./module-cache.js";
import { loadModules, type Exports } from "./modules.js";
import {
  findCollisions,
  findPinProblems,
  findReplacementProblems,
  versionLookup,
} from "./project-rules.js";
import { findDuplicateVersions } from "./tool-rules.js";
import { buildTool, type ToolSource } from "./tool.js";

export type LoadedProject = {
  /** Without the tools that could not be read. */
  project: Project;
  problems: Problem[];
  /** Every file that the definitions import, for a watcher. */
  sources: string[];
};

/**
 * Reads and checks everything, and writes nothing. `overlay` stands in for TypeScript files on disk;
 * a `cache` is for a project that has none.
 */
export async function loadProject(
  root: string,
  overlay: Files = new Map(),
  cache?: ModuleCache,
): Promise<LoadedProject> {
  const config = loadConfig(root);
  const { folders, hasAgents, problems } = readLayout(config, overlay);
  const agentsFile = `${config.definitions}/${AGENTS_FILE}`;
  const toolFiles = folders
    .filter(({ hasDefinition }) => hasDefinition)
    .map((found) => definitionPath(config, found, TOOL_FILE));
  const files = hasAgents ? [...toolFiles, agentsFile] : toolFiles;
  const loaded = await (cache?.load(root, files) ?? loadModules(root, files, overlay));
  problems.push(...loaded.problems);
  for (const file of toolFiles.filter((one) => loaded.modules.has(one))) {
    const text = overlay.get(file) ?? readText(root, file) ?? "";
    problems.push(...(await findDuplicateVersions(file, text)));
  }

  const sources = folders
    .flatMap(
      ({ folder, hasDefinition }) =>
        collecting(problems, () => readSource(config, folder, hasDefinition, loaded.modules)) ?? [],
    )
    .toSorted((a, b) => compareText(a.definition.name, b.definition.name));
  problems.push(...findCollisions(config, sources));

  const names = typeNames(sources.map(({ definition }) => definition.name));
  const built = sources.map((source) =>
    buildTool(config, source, names.get(source.definition.name) ?? ""),
  );
  problems.push(...built.flatMap((result) => result.problems));
  const sound = built.flatMap(({ tool }): Tool[] => (tool === undefined ? [] : [tool]));

  const lookup = versionLookup(sound, sound.length === folders.length);
  const replacementProblems = findReplacementProblems(sound, lookup);
  const tools = sound.filter(
    ({ file }) => !replacementProblems.some((problem) => problem.file === file),
  );
  const agents =
    collecting(problems, () => readAgents(agentsFile, loaded.modules.get(agentsFile))) ?? {};
  const routing = collecting(problems, () => readRouting(config)) ?? {};
  problems.push(...replacementProblems, ...findPinProblems(agents, agentsFile, lookup));
  return { project: { config, tools, agents, routing }, problems, sources: loaded.sources };
}

function readSource(
  config: Config,
  folder: string,
  hasDefinition: boolean,
  modules: Map<string, Exports>,
): ToolSource | undefined {
  const file = definitionPath(config, { folder }, TOOL_FILE);
  const { versions: published, tombstones, problems } = readPublished(config, folder);
  // With part of its history unreadable, a published version would pass for a draft.
  stopOn(problems);
  if (!hasDefinition) {
    const name = (published[0] ?? tombstones[0])?.tool;
    return name === undefined
      ? undefined
      : { folder, definition: { name, versions: {} }, published, tombstones };
  }
  const exports = modules.get(file);
  if (exports === undefined) return undefined;
  const definition = exports.default;
  assertToolDefinition(definition, file);
  return { folder, definition, published, tombstones };
}

function readAgents(file: string, exports: Exports | undefined): Project["agents"] {
  if (exports === undefined) return {};
  const agents = exports.default;
  assertAgents(agents, file);
  return agents;
}

function readRouting(config: Config): JsonObject {
  const file = `${config.definitions}/${ROUTING_FILE}`;
  const text = readText(config.root, file);
  const table = text === undefined ? {} : parseJson(text, file);
  const { faults } = parseRouting(table);
  if (faults.length === 0 && isJsonObject(table)) return table;
  throw new ProblemsError(faults.map((fault) => ({ code: "invalid-routing", file, ...fault })));
}
