// A project's published files, as they are on disk and as a commit has them.
import { posix } from "node:path";
import { isJsonObject, type JsonObject } from "../../../runtime/core/json.js";
import { CONFIG_FILE } from "../../load/config.js";
import type { Config } from "../../project/model.js";
import {
  isPublishedName,
  parsePublished,
  publishedPath,
  readPublished,
  type PublishedEntry,
} from "../../project/published-file.js";
import { listFolder, relativePath } from "../../support/files.js";
import { parseJson } from "../../support/json-file.js";
import { collecting, type Problem } from "../../support/problem.js";
import { readCommitted } from "./git.js";

export type Filed = { file: string; entry: PublishedEntry };

/** Keyed by `tool@version` and not by path, since moving a folder does not change history. */
export type History = { entries: Map<string, Filed>; problems: Problem[] };

export function historyOnDisk(config: Config): History {
  const problems: Problem[] = [];
  const folders = listFolder(config.root, config.definitions).filter((folder) =>
    listFolder(config.root, posix.join(config.definitions, folder)).includes("published"),
  );
  const filed = folders.flatMap((folder) => {
    const found = readPublished(config, folder);
    problems.push(...found.problems);
    const entries = [...found.tombstones, ...found.versions];
    return entries.map((entry) => ({ file: publishedPath(config, folder, entry.version), entry }));
  });
  return { entries: keyed(filed), problems };
}

export function historyAt(root: string, commit: string): History {
  const definitions = definitionsAt(root, commit);
  const texts = readCommitted(root, commit, definitions, (file) => {
    const [, folder, name = "", ...deeper] = posix.relative(definitions, file).split("/");
    return folder === "published" && isPublishedName(name) && deeper.length === 0;
  });
  const problems: Problem[] = [];
  const filed = [...texts].flatMap(([file, text]) => {
    const entry = collecting(problems, () => parsePublished(parseJson(text, file), file));
    return entry === undefined ? [] : [{ file, entry }];
  });
  return { entries: keyed(filed), problems };
}

function keyed(filed: Filed[]): Map<string, Filed> {
  return new Map(filed.map((each) => [`${each.entry.tool}@${each.entry.version}`, each]));
}

export function settingsAt(root: string, commit: string): JsonObject {
  const text = readCommitted(root, commit, CONFIG_FILE).get(CONFIG_FILE);
  const settings =
    text === undefined ? {} : parseJson(text, `${commit.slice(0, 7)}:${CONFIG_FILE}`);
  return isJsonObject(settings) ? settings : {};
}

/** The definitions folder at a commit. It may have been moved since. */
export function definitionsAt(root: string, commit: string): string {
  const folder = settingsAt(root, commit).definitions;
  if (typeof folder !== "string") return "definitions";
  return relativePath(root, folder.replaceAll("\\", "/")) || ".";
}
