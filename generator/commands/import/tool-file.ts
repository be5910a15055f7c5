// The text of a new tool.ts.
import type { Contract } from "../../../runtime/core/catalog.js";
import { metadataOf } from "../../../runtime/core/metadata.js";
import { printVersions, type PrintedVersions } from "../../sources/typebox/constants.js";
import { versionCode, versionFields, type Notation } from "../../sources/typebox/print.js";
import { valueLiteral } from "../../support/code.js";
import { fitsLine } from "../../support/layout.js";
import { formatCode, render } from "../../support/templates.js";
import { unversionedOf, type ToolHistory } from "./history.js";

type Scope = Parameters<typeof printVersions>[2];

/** With `short`, the file declares only the newest version. */
export function newToolFile(
  history: ToolHistory,
  notation: Notation,
  short: boolean,
): Promise<string> {
  const { name, latest, added } = history;
  const scope = { typebox: "Type", taken: ["Type", "defineTool"], constants: new Map() };
  const numbered = added.map(({ number, contract }) => ({
    number,
    code: versionCode(contract, notation),
  }));
  const printed = short
    ? { ...printFields(latest.contract, notation, scope), versions: [] }
    : { ...printVersions([], numbered, scope), fields: [] };
  const listed = Object.entries({ ...metadataOf(latest), unversioned: unversionedOf(history) })
    .filter(([, value]) => value !== undefined)
    .map(([key, value]) => ({ name: key, code: valueLiteral(value) }));
  return formatCode(
    render("imported-tool", {
      name,
      typebox: notation === "typebox",
      fields: [...listed, ...printed.fields],
      versions: printed.versions,
      constants: declarations(printed.constants),
    }),
  );
}

/** A version's fields one by one, as the short form has them. */
export function printFields(
  contract: Contract,
  notation: Notation,
  scope: Scope,
): Pick<PrintedVersions, "constants"> & { fields: { name: string; code: string }[] } {
  const fields = versionFields(contract, notation);
  const { constants, versions } = printVersions(
    [],
    fields.map(({ value }) => ({ number: 1, code: value })),
    scope,
  );
  return {
    constants,
    fields: fields.map(({ key }, index) => ({ name: key, code: versions[index]?.code ?? "" })),
  };
}

/** Constants of one line stand together, and longer ones apart. */
export function declarations(constants: PrintedVersions["constants"]): string {
  return constants
    .map(({ name, code }) => `const ${name} = ${code};`)
    .map((line) => (!fitsLine(line) || line.includes("\n") ? `\n${line}\n` : line))
    .join("\n");
}
