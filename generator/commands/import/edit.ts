// Editing a tool.ts that the user may have edited too. Its comments and layout stay.
import { Node } from "ts-morph";
import type { Contract } from "../../../runtime/core/catalog.js";
import { sameJson } from "../../../runtime/core/json.js";
import { fits } from "../../../runtime/schema/faults.js";
import { modernSchemas } from "../../load/tool.js";
import type { Version } from "../../project/model.js";
import { printVersions, type VersionCode } from "../../sources/typebox/constants.js";
import { versionCode, type Notation } from "../../sources/typebox/print.js";
import { keyLiteral, stringLiteral, valueLiteral } from "../../support/code.js";
import { withFields, type FieldCode } from "../../support/edit/fields.js";
import { replacing } from "../../support/edit/splice.js";
import { fieldKey, fieldValue, ToolSource } from "../../support/edit/tool-source.js";
import { withoutUnused } from "../../support/edit/unused.js";
import { formatCode } from "../../support/templates.js";
import { sameSchemas, unversionedOf, type ToolHistory } from "./history.js";
import { changedKeys } from "./listing.js";
import { declarations, printFields } from "./tool-file.js";

/** The file with the history's new versions and its listing. */
export async function editToolFile(
  file: string,
  text: string,
  history: ToolHistory,
  preferred: Notation,
): Promise<string> {
  const { existing, added, listing } = history;
  const source = new ToolSource(file, text);
  // Refused before any edit, so that the problem has the line that is on disk.
  source.definition();
  const notation = source.importedAs(TYPEBOX, "Type") === undefined ? preferred : "typebox";
  const [current, newest] = [existing?.versions.at(-1), added.at(-1)];
  const fields: FieldCode = new Map(
    changedKeys(existing ?? {}, listing).map((key) => [key, codeOf(listing[key])]),
  );
  if (newest === undefined) return withToolFields(source, fields);
  const unversioned = unversionedOf(history);
  if (unversioned !== undefined && !sameJson(unversioned, existing?.unversioned))
    fields.set("unversioned", codeOf(unversioned));
  if (!existing?.short || current === undefined) {
    await appendVersions(source, history, notation);
    return withToolFields(source, fields);
  }
  const { contract } = newest;
  if (contract.description !== current.contract.description)
    fields.set("description", codeOf(contract.description));
  if (sameSchemas(current.contract, contract)) return withToolFields(source, fields);
  const edited = await withSchemas(source, fields, current, contract, notation);
  return withoutUnused(new ToolSource(file, text), edited, "keep");
}

const TYPEBOX = "@sinclair/typebox";

function codeOf(value: unknown): string | undefined {
  return value === undefined ? undefined : valueLiteral(value);
}

function typeName(source: ToolSource, notation: Notation): string {
  return notation === "typebox" ? source.ensureImport(TYPEBOX, "Type") : "Type";
}

async function appendVersions(
  source: ToolSource,
  { existing, added }: ToolHistory,
  notation: Notation,
): Promise<void> {
  source.versions();
  const codes = (all: { number: number; contract: Contract }[] = []): VersionCode[] =>
    all.map(({ number, contract }) => ({ number, code: versionCode(contract, notation) }));
  const typebox = typeName(source, notation);
  const scope = { typebox, taken: source.namesInUse(), constants: reusable(source, typebox) };
  const { constants, versions } = printVersions(codes(existing?.versions), codes(added), scope);
  if (constants.length > 0) await source.declare(declarations(constants));
  for (const { number, code } of versions) await source.appendVersion(number, code);
}

/** A short tool with the schemas of `contract`. What they replace is in `current`'s published file. */
async function withSchemas(
  source: ToolSource,
  fields: FieldCode,
  current: Version,
  contract: Contract,
  notation: Notation,
): Promise<string> {
  const typebox = typeName(source, notation);
  const scope = { typebox, taken: source.namesInUse(), constants: reusable(source, typebox) };
  const printed = printFields(contract, notation, scope);
  const isKept = (name: string): boolean =>
    name === "description" ||
    (current.verbatim &&
      (name === "input" || name === "output") &&
      sameJson(current.contract[name], contract[name]));
  for (const { name, code } of printed.fields) if (!isKept(name)) fields.set(name, code);
  if (contract.output === undefined) fields.set("output", undefined);
  const { input } = modernSchemas(contract);
  if (!current.examples.every((example) => fits(input, example, input)))
    fields.set("examples", undefined);
  const above =
    printed.constants.length > 0 ? `${await formatCode(declarations(printed.constants))}\n` : "";
  return withToolFields(source, fields, above);
}

/** `above` goes before the statement that defines the tool. */
async function withToolFields(source: ToolSource, fields: FieldCode, above = ""): Promise<string> {
  const indent = source.indentUnit();
  const laidOut: FieldCode = new Map();
  for (const [key, code] of fields)
    laidOut.set(key, code && (await source.layOut(code, indent, key.length + 2)));
  const definition = source.definition();
  const start = statementStart(source, definition);
  return source.textAfter([
    { start, end: start, text: above },
    replacing(definition, withFields(source, definition, laidOut)),
  ]);
}

/** Where the top-level statement that holds `node` starts, with the comment that introduces it. */
function statementStart({ source }: ToolSource, node: Node): number {
  const statement = source.getStatements().find((each) => each.getEnd() > node.getStart()) ?? node;
  return statement.getLeadingCommentRanges()[0]?.getPos() ?? statement.getStart();
}

/** The constants that the versions can use, by the text that a `Part` of the same value has. */
function reusable(source: ToolSource, typebox: string): Map<string, string[]> {
  const definition = source.definition();
  const holder = fieldValue(definition, "versions") ? source.versions() : definition;
  const limit = statementStart(source, holder);
  const texts = new Map([[typebox, "Type"]]);
  const names = new Map<string, string[]>();
  for (const [name, value] of source.constants()) {
    if (value.getStart() > limit) break;
    const text = partText(value, texts);
    texts.set(name, text);
    names.set(text, [...(names.get(text) ?? []), name]);
  }
  return names;
}

/** An expression with constants written out, and without its comments, layout or style of quotes. */
function partText(node: Node, constants: Map<string, string>): string {
  const list = (nodes: Node[]): string => nodes.map((each) => partText(each, constants)).join(", ");
  if (Node.isStringLiteral(node) || Node.isNoSubstitutionTemplateLiteral(node)) {
    return stringLiteral(node.getLiteralValue());
  }
  if (Node.isIdentifier(node)) return constants.get(node.getText()) ?? node.getText();
  if (Node.isArrayLiteralExpression(node)) return `[${list(node.getElements())}]`;
  if (Node.isPropertyAccessExpression(node)) {
    return `${list([node.getExpression()])}.${node.getName()}`;
  }
  if (Node.isCallExpression(node)) {
    return `${list([node.getExpression()])}(${list(node.getArguments())})`;
  }
  if (!Node.isObjectLiteralExpression(node)) return node.getText();
  const fields = node.getProperties().map((field) => {
    const key = fieldKey(field);
    const value = key === undefined ? undefined : fieldValue(node, key);
    return key === undefined || value === undefined
      ? field.getText()
      : `${keyLiteral(key)}: ${partText(value, constants)}`;
  });
  return fields.length === 0 ? "{}" : `{ ${fields.join(", ")} }`;
}
