// The definitions as one commit has them, or as they would be with some files replaced.
import { posix } from "node:path";
import { compareText } from "../../../runtime/core/json.js";
import { assertToolDefinition } from "../../load/definition-shape.js";
import { TOOL_FILE } from "../../load/folders.js";
import { loadModules } from "../../load/modules.js";
import { buildTool } from "../../load/tool.js";
import type { Config, Tool } from "../../project/model.js";
import { definitionPath, pascalCase } from "../../project/names.js";
import {
  isPublishedName,
  isTombstone,
  parsePublished,
  type PublishedEntry,
  type PublishedVersion,
} from "../../project/published-file.js";
import { withLf, type Files } from "../../support/files.js";
import { parseJson } from "../../support/json-file.js";
import { ProblemsError, stopOn } from "../../support/problem.js";
import { git, readCommitted } from "../check/git.js";

const TEXT = /\.(?:[cm]?[jt]sx?|json)$/;

export class Side {
  /** The code and JSON under definitions/, with LF line ends. */
  readonly files: Files;

  constructor(
    private readonly config: Config,
    private readonly commit: string,
  ) {
    const texts = readCommitted(config.root, commit, config.definitions, (one) => TEXT.test(one));
    this.files = new Map([...texts].map(([file, text]) => [file, withLf(text)]));
  }

  history(folder: string): PublishedEntry[] {
    return historyIn(this.config, this.files, folder);
  }

  /** By folder. Throws a `ProblemsError` if one of them does not load. */
  async tools(folders: string[]): Promise<Map<string, Tool>> {
    const { config, commit } = this;
    const present = folders.filter((folder) => this.files.has(toolPath(config, folder)));
    try {
      const overlay = new Map([...this.changedOutside(), ...this.files]);
      const build = await evaluate(config, present, overlay);
      return new Map(present.map((folder) => [folder, build(folder, this.history(folder))]));
    } catch (error) {
      if (!(error instanceof ProblemsError)) throw error;
      throw new ProblemsError(
        error.problems.map(({ at: _at, line: _line, column: _column, ...problem }) => ({
          ...problem,
          message: `As of commit ${commit.slice(0, 7)}: ${problem.message}`,
        })),
      );
    }
  }

  /** Definitions may import any file of the project. */
  private changedOutside(): Files {
    const { root, generated } = this.config;
    const args = ["diff", "--name-only", "--no-renames", "--relative", "-z", this.commit, "--"];
    const changed = new Set(git(root, args).toString().split("\0"));
    const isWanted = (file: string): boolean =>
      changed.has(file) && TEXT.test(file) && !file.startsWith(`${generated}/`);
    return readCommitted(root, this.commit, ".", isWanted);
  }
}

export function toolPath(config: Config, folder: string): string {
  return definitionPath(config, { folder }, TOOL_FILE);
}

/** The folder and the rest of the path, for a file under definitions/. */
export function placeOf(config: Config, file: string): string[] {
  return posix.relative(config.definitions, file).split("/");
}

export function isPublishedFile(config: Config, file: string): boolean {
  const [, folder, name = "", ...deeper] = placeOf(config, file);
  return folder === "published" && isPublishedName(name) && deeper.length === 0;
}

function historyIn(config: Config, files: Files, folder: string): PublishedEntry[] {
  const directory = `${definitionPath(config, { folder }, "published")}/`;
  return [...files]
    .filter(([file]) => file.startsWith(directory) && isPublishedFile(config, file))
    .toSorted(([a], [b]) => a.length - b.length || compareText(a, b))
    .map(([file, text]) => parsePublished(parseJson(text, file), file));
}

/** Makes a tool of a definition that has been run, with any history. */
export type Builder = (folder: string, history: PublishedEntry[], typeName?: string) => Tool;

/** Runs the tool.ts of each folder. Both it and its result throw a `ProblemsError` on a fault. */
export async function evaluate(
  config: Config,
  folders: string[],
  overlay: Files,
): Promise<Builder> {
  const files = folders.map((folder) => toolPath(config, folder));
  const { modules, problems } = await loadModules(config.root, files, overlay);
  stopOn(problems);
  return (folder, history, typeName) => {
    const file = toolPath(config, folder);
    const definition = modules.get(file)?.default;
    assertToolDefinition(definition, file);
    const published = history.filter((entry): entry is PublishedVersion => !isTombstone(entry));
    const source = { folder, definition, published, tombstones: history.filter(isTombstone) };
    const built = buildTool(config, source, typeName ?? pascalCase(definition.name));
    if (built.tool === undefined) throw new ProblemsError(built.problems);
    return built.tool;
  };
}
