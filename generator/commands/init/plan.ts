// What a new project starts with. No file of the user's is ever replaced.
import { posix } from "node:path";
import { loadConfig } from "../../load/config.js";
import type { Config } from "../../project/model.js";
import { definitionPath, importPath } from "../../project/names.js";
import { listFolder, readText, type Files } from "../../support/files.js";
import { render } from "../../support/templates.js";
import { PACKAGE_FILE, withGenScript } from "./package-file.js";

type InitPlan = {
  files: Files;
  /** Those of `files` that are new. */
  created: string[];
  notes: string[];
  /** The command that generates code in this project. */
  gen: string;
};

export function planInit(root: string): InitPlan {
  const { files, notes } = planSample(loadConfig(root));
  const before = readText(root, PACKAGE_FILE);
  const { text, runsToolpin } = withGenScript(before);
  if (text !== before) files.set(PACKAGE_FILE, text);
  if (!runsToolpin) notes.push(`${PACKAGE_FILE} has a "gen" script of its own, which is kept.`);
  const created = [...files.keys()].filter((file) => file !== PACKAGE_FILE || before === undefined);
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
  const files: Files = new Map([[tool, render("sample-tool", {})]]);
  const folder = posix.dirname(generated);
  const handlers = posix.join(folder, "handlers.ts");
  if (listFolder(root, folder).some((name) => name.toLowerCase() === "handlers.ts")) {
    return { files, notes: [`${handlers} is kept. Give create_ticket a handler there.`] };
  }
  const specifier = importPath(handlers, posix.join(generated, "index.ts"));
  return {
    files: files.set(handlers, render("sample-handlers", { generated: specifier })),
    notes: [],
  };
}
