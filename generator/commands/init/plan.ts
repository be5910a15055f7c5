// What a new project starts with. No file of the user's is ever replaced.
import { posix } from "node:path";
import { isJsonObject } from "../../../runtime/core/json.js";
import { loadConfig } from "../../load/config.js";
import type { Config } from "../../project/model.js";
import { definitionPath, importPath } from "../../project/names.js";
import { withJsonValue } from "../../support/edit/json.js";
import { listFolder, readText, type Files } from "../../support/files.js";
import { parseJson } from "../../support/json-file.js";
import { inputError } from "../../support/problem.js";
import { render } from "../../support/templates.js";
import { projectLibrary } from "./library.js";
import { planSettings } from "./settings.js";

type InitPlan = {
  files: Files;
  /** Those of `files` that are new. */
  created: string[];
  notes: string[];
  /** The command that generates code in this project. */
  gen: string;
};

export function planInit(root: string): InitPlan {
  const settings = planSettings(root);
  const { files: sample, notes } = planSample(loadConfig(root, settings));
  const files: Files = new Map([...settings, ...sample]);
  const before = readText(root, PACKAGE_FILE);
  const { text, runsToolpin } = withGenScript(before);
  if (text !== before) files.set(PACKAGE_FILE, text);
  if (!runsToolpin) notes.push(`${PACKAGE_FILE} has a "gen" script of its own, which is kept.`);
  const created = [...files.keys()].filter((file) => readText(root, file) === undefined);
  return { files, created, notes, gen: runsToolpin ? "npm run gen" : "npx toolpin gen" };
}

function planSample(config: Config): { files: Files; notes: string[] } {
  const { root, definitions, generated } = config;
  const hasTools = listFolder(root, definitions).some((folder) =>
    listFolder(root, posix.join(definitions, folder)).includes("tool.ts"),
  );
  if (hasTools) {
    return {
      files: new Map(),
      notes: [`${definitions}/ has tools already, so it needs no sample.`],
    };
  }
  const tool = definitionPath(config, { folder: "create_ticket" }, "tool.ts");
  const library = projectLibrary(root);
  const zod = library === "zod";
  const files: Files = new Map([[tool, render("sample-tool", { zod, typebox: !zod && library })]]);
  const folder = posix.dirname(generated);
  const handlers = posix.join(folder, "handlers.ts");
  if (listFolder(root, folder).some((name) => name.toLowerCase() === "handlers.ts")) {
    return { files, notes: [`${handlers} is kept. Give create_ticket a handler there.`] };
  }
  const name = config.scheme === "stable" ? "create_ticket" : "create_ticket_v1";
  const specifier = importPath(handlers, posix.join(generated, "index.ts"));
  return {
    files: files.set(handlers, render("sample-handlers", { generated: specifier, name })),
    notes: [],
  };
}

const PACKAGE_FILE = "package.json";

const SCRIPT = "toolpin gen";

/** The file with a `gen` script, and whether that script, which may be the user's, runs toolpin. */
export function withGenScript(text: string | undefined): { text: string; runsToolpin: boolean } {
  if (text === undefined) {
    const manifest = { private: true, type: "module", scripts: { gen: SCRIPT } };
    return { text: `${JSON.stringify(manifest, null, 2)}\n`, runsToolpin: true };
  }
  const manifest = parseJson(text, PACKAGE_FILE);
  const { scripts = {} } = isJsonObject(manifest) ? manifest : { scripts: null };
  if (!isJsonObject(scripts)) {
    throw inputError({
      code: "invalid-package-file",
      file: PACKAGE_FILE,
      at: ["scripts"],
      message: 'The file, or its "scripts", is not an object.',
      remedy: "Fix it, and run toolpin init again.",
    });
  }
  if (scripts.gen !== undefined) {
    return { text, runsToolpin: typeof scripts.gen === "string" && scripts.gen.includes(SCRIPT) };
  }
  return { text: withJsonValue(text, ["scripts", "gen"], SCRIPT), runsToolpin: true };
}
