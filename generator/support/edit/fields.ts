// Reading and setting the fields of an object, however the user chose to write it.
import { Node, type ObjectLiteralExpression } from "ts-morph";
import { own } from "../../../runtime/core/json.js";
import { keyLiteral } from "../code.js";
import { itemsOf, listWith, replacing, textWith, unchanged, type Item } from "./splice.js";
import { fieldKey, fieldValue, unwrapped, type ToolSource } from "./tool-source.js";

/** Code by key. `undefined` takes a field out. */
export type FieldCode = Map<string, string | undefined>;

/** A field such as `2: { ... }`, with the object that holds it. */
type FoundField = { object: ObjectLiteralExpression; field: Node; value: Node };

/** The field that gives `key` its value, looking into constants and into what is spread. */
export function findField(
  source: ToolSource,
  node: Node | undefined,
  key: string,
): FoundField | undefined {
  const object = source.resolve(node);
  if (!Node.isObjectLiteralExpression(object)) return undefined;
  for (const field of object.getProperties().toReversed()) {
    const value = fieldKey(field) === key ? fieldValue(object, key) : undefined;
    if (value !== undefined) return { object, field, value };
    const spread = Node.isSpreadAssignment(field) && findField(source, field.getExpression(), key);
    if (spread) return spread;
  }
  return undefined;
}

/** A field with another value, or a new one. */
export function fieldItem(key: string, code: string, from?: Node): Item {
  if (Node.isPropertyAssignment(from) && from.getInitializer()?.getText() === code)
    return unchanged(from);
  const isShort =
    code === key && key === keyLiteral(key) && !["true", "false", "null"].includes(key);
  if (isShort) return { from, text: key };
  if (!Node.isPropertyAssignment(from)) return { from, text: `${keyLiteral(key)}: ${code}` };
  return { from, text: textWith(from, replacing(from.getInitializerOrThrow(), code)) };
}

/**
 * The text of an object with some fields set. A constant or a call is spread, and not changed,
 * since others may use it. A field that a spread brings is taken out by setting it to `blank`.
 */
export function withFields(
  source: ToolSource,
  node: Node,
  fields: FieldCode,
  blank: Record<string, string> = {},
): string {
  if (fields.size === 0) return node.getText();
  const inner = unwrapped(node);
  if (inner !== node)
    return textWith(node, replacing(inner, withFields(source, inner, fields, blank)));
  const isLiteral = Node.isObjectLiteralExpression(node);
  const written = isLiteral ? itemsOf(node) : [];
  const lastSpread = written.findLastIndex((field) => Node.isSpreadAssignment(field));
  const left = new Map(fields);
  for (const [key, code] of fields) {
    const isBrought = (isLiteral ? spreadsOf(node) : [node]).some((one) =>
      mayHold(source, one, key),
    );
    if (code === undefined && isBrought) left.set(key, own(blank, key) ?? "undefined");
  }

  const kept = written.flatMap((field, index): Item[] => {
    const key = fieldKey(field);
    if (key === undefined || !left.has(key)) return [unchanged(field)];
    const code = left.get(key);
    if (code === undefined || index < lastSpread) return [];
    left.delete(key);
    return [fieldItem(key, code, field)];
  });
  const added = [...left].flatMap(([key, code]) =>
    code === undefined ? [] : [fieldItem(key, code)],
  );
  if (isLiteral) return listWith(node, [...kept, ...added]);
  if (added.length === 0) return node.getText();
  return `{ ...${node.getText()}, ${added.map(({ text }) => text).join(", ")} }`;
}

function spreadsOf(object: ObjectLiteralExpression): Node[] {
  return object
    .getProperties()
    .filter(Node.isSpreadAssignment)
    .map((one) => one.getExpression());
}

function mayHold(source: ToolSource, node: Node, key: string): boolean {
  const object = source.resolve(node);
  if (!Node.isObjectLiteralExpression(object)) return true;
  return (
    fieldValue(object, key) !== undefined ||
    spreadsOf(object).some((one) => mayHold(source, one, key))
  );
}

/** Throws a `ProblemsError` if the version is computed, or comes from another file. */
export function versionEntry(source: ToolSource, number: number): FoundField {
  const entry = findField(source, source.versions(), String(number));
  if (entry !== undefined) return entry;
  throw source.notEditable(
    source.versions(),
    `"versions" has no entry for v${number} in this file, so toolpin cannot edit it.`,
    `Give it one: ${number}: { ... }, or ${number}: aConstant.`,
  );
}
