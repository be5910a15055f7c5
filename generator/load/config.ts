import { posix } from "node:path";
import { FORMATS, FORMER_SCHEMES, SCHEMES } from "../../runtime/core/catalog.js";
import { isJsonObject, type Json } from "../../runtime/core/json.js";
import { quote } from "../../runtime/core/text.js";
import type { Config } from "../project/model.js";
import { readText, relativePath, type Files } from "../support/files.js";
import { parseJson } from "../support/json-file.js";
import { stopOn, type Problem } from "../support/problem.js";

export const CONFIG_FILE = "toolpin.config.json";

const KEYS = [
  "project",
  "definitions",
  "generated",
  "scheme",
  "formerScheme",
  "format",
  "strict",
  "prompts",
  "promptServers",
  "promptExceptions",
];

/** The settings of the project whose package.json is in `root`. The file is optional, and may be planned in `overlay`. */
export function loadConfig(root: string, overlay?: Files): Config {
  const text = overlay?.get(CONFIG_FILE) ?? readText(root, CONFIG_FILE);
  const settings = text === undefined ? {} : parseJson(text, CONFIG_FILE);
  const problems: Problem[] = [];
  const complain = (key: string, message: string, remedy: string): void => {
    problems.push({
      code: "invalid-config",
      file: CONFIG_FILE,
      at: [key],
      message,
      remedy,
      unreadable: true,
    });
  };
  if (!isJsonObject(settings))
    complain("", "The settings are not an object.", "Write { } around them.");
  const given = isJsonObject(settings) ? settings : {};

  function choice<T extends Json>(key: string, allowed: readonly T[]): T | undefined {
    const found = allowed.find((option) => option === given[key]);
    if (found === undefined && given[key] !== undefined) {
      const options = allowed.map((option) => JSON.stringify(option)).join(", ");
      complain(key, `"${key}" cannot be ${JSON.stringify(given[key])}.`, `Use one of: ${options}.`);
    }
    return found;
  }

  function folder(key: string): string {
    const path = given[key] ?? key;
    if (typeof path === "string") return relativePath(root, path.replaceAll("\\", "/")) || ".";
    complain(key, `"${key}" is not a path.`, `Give a folder, such as "src/${key}".`);
    return key;
  }

  function identity(): Config["project"] {
    const { project } = given;
    if (typeof project === "string") return { name: project, stated: true };
    if (project !== undefined)
      complain("project", '"project" is not a name.', 'Give one as text, such as "shop".');
    return { name: packageName(root), stated: false };
  }

  function texts(key: string, value: Json | undefined, example: string): string[] {
    if (value === undefined) return [];
    const isText = (item: Json): item is string => typeof item === "string" && item !== "";
    if (Array.isArray(value) && value.every(isText)) return value;
    complain(key, `"${key}" cannot hold ${quote(value)}.`, `Write it like ${example}.`);
    return [];
  }

  function prompts(): Config["prompts"] {
    const globs = texts("prompts", given.prompts, '["prompts/**/*.md"]');
    if (globs.length > 0 && globs.every((glob) => glob.startsWith("!")))
      complain("prompts", '"prompts" only leaves files out.', "Add a glob of the files to check.");
    const [key, example] = ["promptExceptions", '{ "prompts/support.md": ["get_issue"] }'];
    const { promptExceptions = {} } = given;
    if (!isJsonObject(promptExceptions))
      complain(key, `"${key}" is not an object.`, `Write it like ${example}.`);
    const exceptions = Object.entries(isJsonObject(promptExceptions) ? promptExceptions : {}).map(
      ([file, words]) => [relativePath(root, file), texts(key, words, example)] as const,
    );
    const servers = texts("promptServers", given.promptServers, '["github"]');
    return { globs, servers, exceptions: Object.fromEntries(exceptions) };
  }

  for (const key of Object.keys(given).filter(
    (name) => name !== "$schema" && !KEYS.includes(name),
  )) {
    complain(key, `There is no setting ${JSON.stringify(key)}.`, `Use: ${KEYS.join(", ")}.`);
  }
  const config: Config = {
    root,
    project: identity(),
    definitions: folder("definitions"),
    generated: folder("generated"),
    scheme: choice("scheme", SCHEMES) ?? "suffix",
    formerScheme: choice("formerScheme", FORMER_SCHEMES),
    format: choice("format", FORMATS) ?? "mcp",
    strict: choice("strict", [true, false]) ?? false,
    prompts: prompts(),
  };
  if (config.formerScheme !== undefined && config.scheme !== "stable") {
    const message = '"formerScheme" is for a project that has moved to the "stable" scheme.';
    complain("formerScheme", message, 'Set "scheme": "stable", or remove it.');
  }
  if (
    contains(config.definitions, config.generated) ||
    contains(config.generated, config.definitions)
  ) {
    complain(
      "generated",
      "The definitions and generated folders overlap.",
      "Put them side by side.",
    );
  }
  stopOn(problems);
  return config;
}

/** Whether `x_v2` can mean version 2 of `x`, so that no other tool may have that name. */
export function reservesSuffixes({ scheme, formerScheme }: Config): boolean {
  return scheme !== "stable" || formerScheme === "suffix" || formerScheme === "major";
}

/** Read as npm reads it, which allows a repeated key. Loading the definitions reports a broken file. */
function packageName(root: string): string {
  try {
    const { name }: { name?: unknown } = JSON.parse(readText(root, "package.json") ?? "{}");
    return typeof name === "string" ? name : "";
  } catch {
    return "";
  }
}

function contains(outer: string, inner: string): boolean {
  return !posix.relative(outer, inner).startsWith("..");
}
