// Tool lists into definitions. Everything is planned and proved in memory; the caller writes.
import { CONFIG_FILE, loadConfig, reservesSuffixes } from "../../load/config.js";
import { loadProject } from "../../load/project.js";
import type { Config, Tool } from "../../project/model.js";
import { definitionPath, fileSafe } from "../../project/names.js";
import { versionCode } from "../../sources/typebox/print.js";
import { unusedName } from "../../support/code.js";
import { listFolder, readJson, readText, type Files } from "../../support/files.js";
import { collecting, ProblemsError, stopOn, type Problem } from "../../support/problem.js";
import { planSettings } from "../init/settings.js";
import { findCollisions, notesOn, pastOf, planHistories, type ToolHistory } from "./history.js";
import { newToolFile } from "./tool-file.js";
import { scanToolList, type ToolList } from "./tool-list.js";

export type ImportedTool = {
  name: string;
  file: string;
  status: "created" | "extended" | "unchanged";
  /** The numbers of the new versions. */
  added: number[];
};

export type ImportPlan = {
  files: Files;
  tools: ImportedTool[];
  notes: string[];
  /** The project is new, so `files` sets its scheme. */
  choseScheme: boolean;
};

/** A file's tools. What is wrong with it is kept, to be reported with the other files' problems. */
export function scanFile(root: string, file: string): ToolList {
  const problems: Problem[] = [];
  const list = collecting(problems, () => scanToolList(readJson(root, file, mayRound), file));
  return list ?? { source: file, tools: [], notes: [], problems };
}

/**
 * Real lists have bounds such as `"maximum": 9223372036854775807`, which are harmless to round. A
 * rounded `const`, `enum` or `default` would give the handler another number.
 */
function mayRound(path: (string | number)[]): boolean {
  const keywords = path.filter((_, index) => path[index - 1] !== "properties");
  return !keywords.some((key) => key === "const" || key === "enum" || key === "default");
}

/** `lists` are oldest first. Throws a `ProblemsError` with all that stands in the way. */
export async function planImport(
  root: string,
  lists: ToolList[],
  onProgress: (text: string) => void = () => {},
): Promise<ImportPlan> {
  const settings = planSettings(root);
  const config = loadConfig(root, settings);
  const before = await loadTools(config);
  const histories = planHistories(lists, before.tools);
  stopOn([
    ...lists.flatMap(({ problems }) => problems),
    ...(reservesSuffixes(config) ? findCollisions(histories, before.tools) : []),
    ...before.problems,
  ]);

  const newNames = histories.filter(({ existing }) => !existing).map(({ name }) => name);
  const folders = newFolders(config, newNames);
  const files: Files = new Map();
  const tools: ImportedTool[] = [];
  const problems: Problem[] = [];
  for (const history of histories) {
    const { name, existing, added } = history;
    onProgress(`Importing tool ${tools.length + 1} of ${histories.length}`);
    const file =
      existing?.file ?? definitionPath(config, { folder: folders.get(name) ?? name }, "tool.ts");
    const status = added.length === 0 ? "unchanged" : existing ? "extended" : "created";
    tools.push({ name, file, status, added: added.map(({ number }) => number) });
    try {
      if (added.length > 0) files.set(file, await toolText(history, file, readText(root, file)));
    } catch (error) {
      if (!(error instanceof ProblemsError)) throw error;
      problems.push(...error.problems);
    }
  }
  stopOn(problems);

  onProgress("Checking the new definitions");
  const notes = [...lists.flatMap((list) => list.notes), ...notesOn(histories, config.scheme)];
  if (files.size > 0) {
    for (const [file, text] of settings) files.set(file, text);
    stopOn(findDifferences(histories, tools, await loadTools(config, files)));
  }
  const choseScheme = files.has(CONFIG_FILE);
  return { files, tools, notes: [...new Set(notes)], choseScheme };
}

type Loaded = { tools: Tool[]; problems: Problem[] };

/** Only problems inside a tool's folder count: a pin may well be waiting for this very import. */
async function loadTools(config: Config, overlay: Files = new Map()): Promise<Loaded> {
  if (overlay.size === 0 && listFolder(config.root, config.definitions).length === 0) {
    return { tools: [], problems: [] };
  }
  const { project, problems } = await loadProject(config.root, overlay);
  const shared = ["", "/agents.ts", "/routing.json"].map((file) => config.definitions + file);
  return { tools: project.tools, problems: problems.filter(({ file }) => !shared.includes(file)) };
}

async function toolText(history: ToolHistory, file: string, text?: string): Promise<string> {
  const [earlier = [], added = []] = [history.existing?.versions ?? [], history.added].map(
    (versions) => versions.map(({ number, contract }) => ({ number, code: versionCode(contract) })),
  );
  if (text === undefined) return newToolFile(history.latest, added);
  const { appendVersions } = await import("./append.js");
  return appendVersions(file, text, earlier, added);
}

/** Where the planned source does not evaluate to what was listed. */
function findDifferences(
  histories: ToolHistory[],
  tools: ImportedTool[],
  loaded: Loaded,
): Problem[] {
  const byFile = new Map(tools.map(({ file }, index) => [file, histories[index]]));
  if (loaded.problems.length > 0) {
    // The planned files are not on disk, so the lists are what the user can look at.
    return loaded.problems.map((problem) => {
      const listing = byFile.get(problem.file)?.added.at(-1);
      if (listing === undefined) return problem;
      const { code, remedy } = problem;
      const message = `${JSON.stringify(listing.name)} cannot be imported. ${problem.message}`;
      return { code, file: listing.source, at: listing.at, message, remedy };
    });
  }
  const results = new Map(loaded.tools.map((tool) => [tool.name, pastOf(tool)]));
  return histories.flatMap(({ name, added }) =>
    added
      .filter(
        ({ number, hash }) =>
          !results.get(name)?.some((version) => version.number === number && version.hash === hash),
      )
      .map(({ number, source, at }) => ({
        code: "import-not-faithful",
        file: source,
        at,
        message: `Version ${number} of ${JSON.stringify(name)} would not be served as it is listed here.`,
        remedy: "Add that version by hand, with the schema as plain JSON and verbatim: true.",
      })),
  );
}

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
function newFolders(config: Config, names: string[]): Map<string, string> {
  const inUse = [...RESERVED, ...listFolder(config.root, config.definitions)];
  const taken = new Set(inUse.map((name) => name.toLowerCase()));
  const needsChange = (name: string): number => Number(fileSafe(name) !== name);
  return new Map(
    names
      .toSorted((a, b) => needsChange(a) - needsChange(b))
      .map((name) => {
        const base = fileSafe(name.slice(0, MAX_LENGTH));
        const folder = unusedName(base, { has: (one) => taken.has(one.toLowerCase()) });
        taken.add(folder.toLowerCase());
        return [name, folder];
      }),
  );
}
