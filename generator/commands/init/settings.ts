// A new project gets the `stable` scheme. Any other keeps its names, since rules are keyed by them.
import { isJsonObject } from "../../../runtime/core/json.js";
import { catalogPath } from "../../emit/catalog.js";
import { CONFIG_FILE, loadConfig } from "../../load/config.js";
import { readLayout } from "../../load/folders.js";
import type { Config } from "../../project/model.js";
import { withJsonValue } from "../../support/edit/json.js";
import { readText, type Files } from "../../support/files.js";
import { parseJson } from "../../support/json-file.js";

/** The settings file to write, if the project is new and has not chosen a scheme. */
export function planSettings(root: string): Files {
  const config = loadConfig(root);
  const text = readText(root, CONFIG_FILE);
  const settings = text === undefined ? {} : parseJson(text, CONFIG_FILE);
  if (!isJsonObject(settings) || settings.scheme !== undefined || !isNew(config)) return new Map();
  const planned =
    text === undefined
      ? `${JSON.stringify({ scheme: "stable" }, null, 2)}\n`
      : withJsonValue(text, ["scheme"], "stable");
  return new Map([[CONFIG_FILE, planned]]);
}

/** Generated code counts too: definitions may have been deleted, to be imported again. */
function isNew(config: Config): boolean {
  const { folders, problems } = readLayout(config, new Map());
  const wasGenerated = readText(config.root, catalogPath(config)) !== undefined;
  return folders.length + problems.length === 0 && !wasGenerated;
}
