// The text of a new tool.ts.
import {
  printVersions,
  type PrintedVersions,
  type VersionCode,
} from "../../sources/typebox/constants.js";
import { valueLiteral } from "../../support/code.js";
import { fitsLine } from "../../support/layout.js";
import { formatCode, render } from "../../support/templates.js";
import type { ListedTool } from "./tool-list.js";

export function newToolFile(
  { name, title, annotations, _meta }: ListedTool,
  added: VersionCode[],
): Promise<string> {
  const scope = { typebox: "Type", taken: ["Type", "defineTool"], constants: new Map() };
  const { constants, versions } = printVersions([], added, scope);
  // After pruning, callers of the bare name mean a version that is gone, not this one.
  const unversioned = added[0]?.number === 1 ? [added.length] : undefined;
  const fields = Object.entries({ title, annotations, _meta, unversioned })
    .filter(([, value]) => value !== undefined)
    .map(([key, value]) => ({ name: key, code: valueLiteral(value) }));
  return formatCode(
    render("imported-tool", { name, fields, versions, constants: declarations(constants) }),
  );
}

/** Constants of one line stand together, and longer ones apart. */
export function declarations(constants: PrintedVersions["constants"]): string {
  return constants
    .map(({ name, code }) => `const ${name} = ${code};`)
    .map((line) => (!fitsLine(line) || line.includes("\n") ? `\n${line}\n` : line))
    .join("\n");
}
