// Tool lists into definitions. Everything is planned and proved in memory; the caller writes.
import { CONFIG_FILE, loadConfig, reservesSuffixes } from "../../load/config.js";
import { loadProject } from "../../load/project.js";
import type { Config, Tool } from "../../project/model.js";
import { definitionPath, fileSafe } from "../../project/names.js";
import type { Notation } from "../../sources/typebox/print.js";
import { unusedName } from "../../support/code.js";
import { listFolder, readText, type Files } from "../../support/files.js";
import { readJson } from "../../support/json-file.js";
import { collecting, ProblemsError, stopOn, type Problem } from "../../support/problem.js";
import { projectLibrary } from "../init/library.js";
import { planSettings } from "../init/settings.js";
import {
  findCollisions,
  heldBackAfter,
  notesOn,
  pastOf,
  planHistories,
  sameSchemas,
  type ToolHistory,
} from "./history.js";
import { changedKeys, listingChanges } from "./listing.js";
import type { Frozen } from "./short.js";
import { newToolFile } from "./tool-file.js";
import { scanToolList, type ToolList } from "./tool-list.js";

export type ImportedTool = {
  name: string;
  file: string;
  status: "created" | "extended" | "updated" | "unchanged";
  /** The numbers of the new versions. */
  added: number[];
  /** What changed in the metadata of a tool that the project had. */
  updated?: string[];
  /** The files of the versions that were published, so that a short tool.ts could move on. */
  published?: string[];
  /** Why a listed version was not imported, and what to do. */
  held_back?: string;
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

export type ImportOptions = {
  /** New tools declare only their newest version. */
  short?: boolean;
  onProgress?: (text: string) => void;
};

/** `lists` are oldest first. Throws a `ProblemsError` with all that stands in the way. */
export async function planImport(
  root: string,
  lists: ToolList[],
  { short = false, onProgress }: ImportOptions = {},
): Promise<ImportPlan> {
  const settings = planSettings(root);
  const config = loadConfig(root, settings);
  const before = await loadTools(config);
  const listed = planHistories(lists, before.tools).map(sparingParsers);
  stopOn([
    ...lists.flatMap(({ problems }) => problems),
    ...(reservesSuffixes(config) ? findCollisions(listed, before.tools) : []),
    ...before.problems,
  ]);

  const newNames = listed.filter(({ existing }) => !existing).map(({ name }) => name);
  const folders = newFolders(config, newNames);
  const fileOf = ({ name, existing }: ToolHistory): string =>
    existing?.file ?? definitionPath(config, { folder: folders.get(name) ?? name }, "tool.ts");
  const shortTools = listed.filter(
    (one) => one.added.length > 0 && (isNew(one) ? short : one.existing?.short),
  );
  let frozen = new Map<string, Frozen>();
  if (shortTools.length > 0) {
    onProgress?.("Publishing the older versions");
    const { freezeOlderVersions } = await import("./short.js");
    frozen = await freezeOlderVersions(
      root,
      settings,
      new Map(shortTools.map((one) => [fileOf(one), one])),
    );
  }

  const notation = projectLibrary(root) === "@sinclair/typebox" ? "typebox" : "json";
  const forms = listed.map((history) => chooseForm(history, frozen.get(history.name)));
  const histories = forms.map(({ history }) => history);
  const files: Files = new Map();
  const tools: ImportedTool[] = [];
  const problems: Problem[] = [];
  for (const form of forms) {
    onProgress?.(`Importing tool ${tools.length + 1} of ${forms.length}`);
    const file = fileOf(form.history);
    const tool = describeTool(form, file);
    tools.push(tool);
    if (tool.status === "unchanged") continue;
    try {
      for (const [path, text] of form.published ?? []) files.set(path, text);
      files.set(file, await toolText(form, notation, file, readText(root, file)));
    } catch (error) {
      if (!(error instanceof ProblemsError)) throw error;
      problems.push(...error.problems);
    }
  }
  stopOn(problems);

  onProgress?.("Checking the new definitions");
  const notes = [
    ...lists.flatMap((list) => list.notes),
    ...notesOn(histories, config.scheme),
    ...forms.flatMap(({ note }) => note ?? []),
  ];
  if (files.size > 0) {
    for (const [file, text] of settings) files.set(file, text);
    stopOn(findDifferences(histories, tools, await loadTools(config, files)));
  }
  const choseScheme = files.has(CONFIG_FILE);
  return { files, tools, notes: [...new Set(notes)], choseScheme };
}

/** A tool that was pruned whole has no tool.ts either. */
function isNew({ existing }: ToolHistory): boolean {
  return existing === undefined || existing.versions.length === 0;
}

/** A listed schema must not displace one whose library checks or converts more than JSON can say. */
function sparingParsers(history: ToolHistory): ToolHistory {
  const { existing, added } = history;
  const current = existing?.versions.at(-1);
  if (!existing || !current?.source?.parsesInput) return history;
  const blocked = added.find(
    ({ contract }) => !existing.short || !sameSchemas(current.contract, contract),
  );
  if (blocked === undefined) return history;
  const reason = `Its schema library may check or convert what ${blocked.source} cannot say, and a listed schema in its place would lose that. Make the change in ${existing.file} by hand.`;
  return heldBackAfter(history, blocked.number - 1, reason);
}

/** How a history is written. A short tool has `published`, the files of the versions that it moves past. */
type Form = { history: ToolHistory; published?: Files; note?: string };

/** A published step can gain no line in the short form, so one that needs a decision stays a draft. */
function chooseForm(history: ToolHistory, frozen: Frozen | undefined): Form {
  if (frozen === undefined) return { history };
  const { files: published, upTo } = frozen;
  if (upTo >= history.newest - 1) return { history, published };
  const draft = Math.max(upTo + 1, pastOf(history.existing).at(-1)?.number ?? 0);
  if (isNew(history)) {
    const note = `${JSON.stringify(history.name)} is written with "versions", since v${draft} cannot be published until you have settled what gen and check ask. Once all are published, it can take the short form.`;
    return { history, note };
  }
  const reason = `v${draft} has to be published first. Run gen, settle what it asks, publish, and import again.`;
  return { history: heldBackAfter(history, draft, reason), published };
}

function describeTool({ history, published }: Form, file: string): ImportedTool {
  const { name, existing, added, listing, heldBack } = history;
  const isRelisted = !isNew(history) && changedKeys(existing ?? {}, listing).length > 0;
  const ifNoneAdded = isRelisted ? "updated" : "unchanged";
  return {
    name,
    file,
    status: added.length === 0 ? ifNoneAdded : existing ? "extended" : "created",
    added: added.map(({ number }) => number),
    ...(isRelisted && {
      updated: listingChanges(existing ?? {}, listing).map(({ message }) => message),
    }),
    ...(added.length > 0 && published?.size && { published: [...published.keys()] }),
    ...(heldBack !== undefined && { held_back: heldBack }),
  };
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

async function toolText(
  { history, published }: Form,
  notation: Notation,
  file: string,
  text?: string,
): Promise<string> {
  if (text === undefined) return newToolFile(history, notation, published !== undefined);
  const { editToolFile } = await import("./edit.js");
  return editToolFile(file, text, history, notation);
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
