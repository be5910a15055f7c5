// The `gen` script in the user's package.json.
import { applyEdits, modify, type FormattingOptions } from "jsonc-parser";
import { isJsonObject } from "../../../runtime/core/json.js";
import { parseJson } from "../../support/files.js";
import { inputError } from "../../support/problem.js";

export const PACKAGE_FILE = "package.json";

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
  const edits = modify(text, ["scripts", "gen"], SCRIPT, { formattingOptions: layoutOf(text) });
  return { text: applyEdits(text, edits), runsToolpin: true };
}

/** None for a file on one line, which then stays on one. */
function layoutOf(text: string): FormattingOptions | undefined {
  const indent = /^[ \t]+(?=")/m.exec(text)?.[0];
  if (indent === undefined) return undefined;
  const insertSpaces = !indent.includes("\t");
  return { insertSpaces, tabSize: insertSpaces ? indent.length : 4 };
}
