// Loads a whole project, and checks what must hold between its tools.
import { compareText, isJsonObject, type JsonObject } from "../../runtime/core/json.js";
import { parseRouting, unmatchedFault, unmatchedRows } from "../../runtime/routing/index.js";
import { suffixName } from "../../runtime/toolbox/index.js";
import type { Config, Project, Tool } from "../project/model.js";
import { definitionPath, typeNames } from "../project/names.js";
import { readPublished } from "../project/published-file.js";
import { readText, type Files } from "../support/files.js";
import { parseJson } from "../support/json-file.js";
import { recoverEdits } from "../support/journal.js";
import { collecting, ProblemsError, stopOn, type Problem } from "../support/problem.js";
import { loadConfig, reservesSuffixes } from "./config.js";
import { assertAgents, assertToolDefinition } from "./definition-shape.js";
import { AGENTS_FILE, readLayout, ROUTING_FILE, TOOL_FILE } from "./folders.js";
import type { ModuleCache } from "./module-cache.js";
import { loadModules, type Exports } from "./modules.js";
import { findRemovalProblems, withRemovals } from "./removed.js";
import { findSplitProblems } from "./split-rules.js";
import type { ToolCache } from "./tool-cache.js";
import { findDuplicateVersions } from "./tool-rules.js";
import { buildTool, declaredNumbers, type ToolSource } from "./tool.js";

export type LoadedProject = {
  /** Without the tools that could not be read. */
  project: Project;
  problems: Problem[];
  /** Every file that the definitions import, for a watcher. */
  sources: string[];
};

export type LoadCaches = { modules?: ModuleCache; tools?: ToolCache };

/**
 * Reads and checks everything. It writes only to mend what a stopped command left. `overlay` stands
 * in for TypeScript and published files; `caches` are for a project that has none.
 */
export async function loadProject(
  root: string,
  overlay: Files = new Map(),
  caches: LoadCaches = {},
): Promise<LoadedProject> {
  const interrupted = recoverEdits(root);
  const config = loadConfig(root, overlay);
  const { folders, hasAgents, problems } = readLayout(config, overlay);
  problems.unshift(...interrupted);
  const agentsFile = `${config.definitions}/${AGENTS_FILE}`;
  const toolFiles = folders
    .filter(({ hasDefinition }) => hasDefinition)
    .map((found) => definitionPath(config, found, TOOL_FILE));
  const files = hasAgents ? [...toolFiles, agentsFile] : toolFiles;
  const loaded = await (caches.modules?.load(root, files) ?? loadModules(root, files, overlay));
  problems.push(...loaded.problems);
  for (const file of toolFiles.filter((one) => loaded.modules.has(one))) {
    const text = overlay.get(file) ?? readText(root, file) ?? "";
    problems.push(...(await findDuplicateVersions(file, text)));
  }

  const sources = folders
    .flatMap(
      ({ folder, hasDefinition }) =>
        collecting(problems, () =>
          readSource(config, folder, hasDefinition, loaded.modules, overlay, caches.tools),
        ) ?? [],
    )
    .toSorted((a, b) => compareText(a.definition.name, b.definition.name));
  problems.push(...findCollisions(config, sources));

  const names = typeNames(sources.map(({ definition }) => definition.name));
  const built = sources.map((source) => {
    const typeName = names.get(source.definition.name) ?? "";
    return caches.tools?.build(config, source, typeName) ?? buildTool(config, source, typeName);
  });
  problems.push(...built.flatMap((result) => result.problems));
  const sound = built.flatMap(({ tool }): Tool[] => (tool === undefined ? [] : [tool]));

  const lookup = versionLookup(sound, sound.length === folders.length);
  const replacementProblems = [
    ...findReplacementProblems(sound, lookup),
    ...findSplitProblems(sound, lookup),
  ];
  problems.push(...sound.flatMap(findRemovalProblems));
  const tools = withRemovals(sound).filter(
    ({ file }) => !replacementProblems.some((problem) => problem.file === file),
  );
  const agents =
    collecting(problems, () => readAgents(agentsFile, loaded.modules.get(agentsFile))) ?? {};
  const routing = collecting(problems, () => readRouting(config)) ?? {};
  problems.push(...replacementProblems, ...findPinProblems(agents, agentsFile, lookup));
  // A name that is unknown may be that of a tool which did not load.
  if (sound.length === folders.length)
    problems.push(...findUnmatchedRows(config, routing, sources));
  return { project: { config, tools, agents, routing }, problems, sources: loaded.sources };
}

export function readSource(
  config: Config,
  folder: string,
  hasDefinition: boolean,
  modules: Map<string, Exports>,
  overlay?: Files,
  cache?: ToolCache,
): ToolSource | undefined {
  const file = definitionPath(config, { folder }, TOOL_FILE);
  const {
    versions: published,
    tombstones,
    problems,
  } = cache?.history(config, folder) ?? readPublished(config, folder, overlay);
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

function routingPath(config: Config): string {
  return `${config.definitions}/${ROUTING_FILE}`;
}

function readRouting(config: Config): JsonObject {
  const file = routingPath(config);
  const text = readText(config.root, file);
  const table = text === undefined ? {} : parseJson(text, file);
  const { faults } = parseRouting(table);
  if (faults.length === 0 && isJsonObject(table)) return table;
  throw new ProblemsError(faults.map((fault) => ({ code: "invalid-routing", file, ...fault })));
}

function findUnmatchedRows(config: Config, routing: JsonObject, sources: ToolSource[]): Problem[] {
  const versions = new Map(sources.map((source) => [source.definition.name, numbersOf(source)]));
  return unmatchedRows(parseRouting(routing).table, versions).map(({ id }) => ({
    code: "invalid-routing",
    file: routingPath(config),
    ...unmatchedFault(id, versions),
  }));
}

/** Every version that a tool has or had, oldest first. */
function numbersOf(source: ToolSource): number[] {
  const { published, tombstones } = source;
  const stored = [...tombstones, ...published].map(({ version }) => version);
  const numbers = new Set([...stored, ...declaredNumbers(source)]);
  return [...numbers].toSorted((a, b) => a - b);
}

/** A wire name must mean one thing to every caller, and a folder one thing on every disk. */
function findCollisions(config: Config, sources: ToolSource[]): Problem[] {
  const fileOf = (source: ToolSource): string => definitionPath(config, source, "tool.ts");
  const suffixed = new Map<string, string>();
  for (const source of sources) {
    const { name } = source.definition;
    for (const number of numbersOf(source))
      suffixed.set(suffixName(name, number), `version ${number} of ${name}`);
  }

  const names = new Map<string, ToolSource>();
  const folders = new Map<string, ToolSource>();
  const problems: Problem[] = [];
  for (const source of sources) {
    const { name } = source.definition;
    const report = (code: string, message: string, remedy: string): void => {
      problems.push({ code, file: fileOf(source), at: ["name"], message, remedy });
    };
    const sameName = names.get(name);
    const sameFolder = folders.get(source.folder.toLowerCase());
    if (sameName !== undefined) {
      report(
        "duplicate-name",
        `${fileOf(sameName)} also declares ${JSON.stringify(name)}.`,
        "Rename one, or make it a version of the other.",
      );
    } else if (reservesSuffixes(config) && suffixed.has(name)) {
      report(
        "name-collision",
        `${JSON.stringify(name)} is also what a model calls ${suffixed.get(name)}.`,
        "Rename this tool, or make it a version of that one.",
      );
    } else if (sameFolder !== undefined) {
      report(
        "folder-collision",
        `This folder and ${sameFolder.folder} differ only in letter case, so they are one folder on macOS and Windows.`,
        "Rename one folder; the tool's name can stay.",
      );
    }
    names.set(name, source);
    folders.set(source.folder.toLowerCase(), source);
  }
  return problems;
}

/** Why no such version can be pinned or continued in, if that is so. */
type Lookup = (tool: string, version: number) => Pick<Problem, "message" | "remedy"> | undefined;

/** With `complete` false some tool did not load, and a name that is unknown may be that tool's. */
function versionLookup(tools: Tool[], complete: boolean): Lookup {
  const byName = new Map(tools.map((tool) => [tool.name, tool]));
  return (name, version) => {
    const tool = byName.get(name);
    if (tool === undefined) {
      const message = `There is no tool ${JSON.stringify(name)}.`;
      return complete ? { message, remedy: "Correct the name, or add the tool." } : undefined;
    }
    const numbers = tool.versions.map(({ number }) => number);
    if (numbers.includes(version)) return undefined;
    if (numbers.length === 0 && tool.tombstones.at(-1)?.removed !== undefined)
      return { message: `${name} was removed and pruned.`, remedy: "Name a tool that is served." };
    const pruned = tool.tombstones.find((tombstone) => tombstone.version === version)?.replacedBy;
    return pruned === undefined
      ? { message: `${name} has no v${version}.`, remedy: `Use one of: ${numbers.join(", ")}.` }
      : {
          message: `${name}@${version} was pruned.`,
          remedy: `Use ${pruned.tool}@${pruned.version} or later.`,
        };
  };
}

function findReplacementProblems(tools: Tool[], lookup: Lookup): Problem[] {
  const successors = new Map(tools.map(({ name, replacedBy }) => [name, replacedBy?.tool]));
  return tools.flatMap(({ name, file, replacedBy }): Problem[] => {
    if (replacedBy === undefined) return [];
    const at = ["replacedBy"];
    const missing = lookup(replacedBy.tool, replacedBy.version);
    if (missing !== undefined) return [{ code: "replacement-missing", file, at, ...missing }];

    const trail = [name];
    let next = successors.get(name);
    for (; next !== undefined && !trail.includes(next); next = successors.get(next))
      trail.push(next);
    if (next !== name) return [];
    const message = `replacedBy goes in a circle: ${[...trail, name].join(" -> ")}.`;
    return [
      {
        code: "replacement-cycle",
        file,
        at,
        message,
        remedy: "Remove it from the tool that has the handler.",
      },
    ];
  });
}

function findPinProblems(agents: Project["agents"], file: string, lookup: Lookup): Problem[] {
  return Object.entries(agents).flatMap(([agent, pins]) =>
    Object.entries(pins).flatMap(([tool, version]): Problem[] => {
      const missing = lookup(tool, version);
      if (missing === undefined) return [];
      const message = `The agent ${JSON.stringify(agent)} pins ${tool}@${version}. ${missing.message}`;
      return [{ code: "pin-missing", file, at: [agent, tool], message, remedy: missing.remedy }];
    }),
  );
}
