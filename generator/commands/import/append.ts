// Adding versions to a tool.ts that the user may have edited. Nothing in it is changed or moved.
import { Node } from "ts-morph";
import { printVersions, type VersionCode } from "../../sources/typebox/constants.js";
import { keyLiteral, stringLiteral } from "../../support/code.js";
import { fieldKey, fieldValue, ToolSource } from "../../support/edit/tool-source.js";
import { declarations } from "./tool-file.js";

export async function appendVersions(
  file: string,
  text: string,
  earlier: VersionCode[],
  added: VersionCode[],
): Promise<string> {
  const source = new ToolSource(file, text);
  // Refused before any edit, so that the problem has the line that is on disk.
  source.versions();
  const typebox = source.ensureImport("@sinclair/typebox", "Type");
  const scope = { typebox, taken: source.namesInUse(), constants: reusable(source, typebox) };
  const { constants, versions } = printVersions(earlier, added, scope);
  if (constants.length > 0) await source.declare(declarations(constants));
  for (const { number, code } of versions) await source.appendVersion(number, code);
  return source.text;
}

/** The constants that the versions can use, by the text that a `Part` of the same value has. */
function reusable(source: ToolSource, typebox: string): Map<string, string[]> {
  const limit = source.versionsStatement().getStart();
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
