import { posix } from "node:path";
import type { Config } from "../project/model.js";
import { fileSafe } from "../project/names.js";
import { isFile, listFolder, type Files } from "../support/files.js";
import type { Problem } from "../support/problem.js";

export const TOOL_FILE = "tool.ts";
export const AGENTS_FILE = "agents.ts";
export const ROUTING_FILE = "routing.json";

const SCRIPT = /\.[cm]?[jt]sx?$/;

/** The folders under definitions/ that hold a tool, or only its history. Others are the user's own. */
type Layout = {
  folders: { folder: string; hasDefinition: boolean }[];
  hasAgents: boolean;
  problems: Problem[];
};

export function readLayout(config: Config, overlay: Files): Layout {
  const problems: Problem[] = [];
  const planned = [...overlay.keys()].map((file) =>
    posix.relative(config.definitions, file).split("/"),
  );

  /** Nearly the right name would be skipped in silence, or work on one disk only. */
  function holds(directory: string, names: string[], wanted: string): boolean {
    const file = `${directory}/${wanted}`;
    if (overlay.has(file) || (names.includes(wanted) && isFile(config.root, file))) return true;
    const found = names.find((name) => name.toLowerCase().replace(SCRIPT, ".ts") === wanted);
    if (found === undefined) return false;
    const [code, message, remedy] =
      found === wanted
        ? ["file-unreadable", "This is a folder, or a link to nothing.", "Make it a file."]
        : [
            "file-misnamed",
            "toolpin would not read a file of this name.",
            `Rename it to ${wanted}.`,
          ];
    problems.push({ code, file: `${directory}/${found}`, line: 1, message, remedy });
    return false;
  }

  const top = listFolder(config.root, config.definitions);
  const plannedFolders = planned.flatMap(([folder, name]) =>
    name === TOOL_FILE && folder ? [folder] : [],
  );
  const folders = [...new Set([...top, ...plannedFolders])].flatMap((folder) => {
    const directory = `${config.definitions}/${folder}`;
    const names = listFolder(config.root, directory);
    const hasDefinition = holds(directory, names, TOOL_FILE);
    if (!hasDefinition && !names.includes("published")) return [];
    const safe = fileSafe(folder).replace(/^(index|catalog)\.ts$/i, "$1_ts");
    if (folder === safe) return [{ folder, hasDefinition }];
    const message = "The folder's name is not safe in an import path on every system.";
    const remedy = `Rename the folder to ${safe}; the tool's name can stay.`;
    problems.push({
      code: "folder-misnamed",
      file: `${directory}/${TOOL_FILE}`,
      line: 1,
      message,
      remedy,
    });
    return [];
  });
  holds(config.definitions, top, ROUTING_FILE);
  return { folders, hasAgents: holds(config.definitions, top, AGENTS_FILE), problems };
}
