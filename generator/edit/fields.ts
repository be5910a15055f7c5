// Reading and setting the fields of an object, however the user chose to write it.
import { Node, type ObjectLiteralExpression } from "ts-morph";
import { keyLiteral } from "../emit/code.js";
import { itemsOf, listWith, replacing, textWith, unchanged, type Item } from "./splice.js";
import { fieldKey, fieldValue, type ToolSource } from "./tool-source.js";

/** Code by key. `undefined` takes a field out. */
export type FieldCode = Map<string, string | undefined>;

/** The field that gives `key` its value, looking into constants and into what is spread. */
export function findField(
  source: ToolSource,
  node: Node | undefined,
  key: string,
): { object: ObjectLiteralExpression; field: Node; value: Node } | undefined {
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
  if (Node.isPropertyAssignment(from))
    return { from, text: textWith(from, replacing(from.getInitializerOrThrow(), code)) };
  return {
    from,
    text:
      code === key && key === keyLiteral(key) && isName(key) ? key : `${keyLiteral(key)}: ${code}`,
  };
}

function isName(code: string): boolean {
  return !["true", "false", "null"].includes(code);
}

/**
 * The text of an object with some fields set. A constant or a call is spread, and not changed,
 * since others may use it. `inherited` gives the code that cancels a field which it would bring.
 */
export function withFields(
  node: Node,
  fields: FieldCode,
  inherited: (key: string) => string | undefined = () => "undefined",
): string {
  if (fields.size === 0) return node.getText();
  const isLiteral = Node.isObjectLiteralExpression(node);
  const written = isLiteral ? itemsOf(node) : [];
  const lastSpread = written.findLastIndex((field) => Node.isSpreadAssignment(field));
  const left = new Map(fields);
  if (!isLiteral || lastSpread !== -1) {
    for (const [key, code] of fields) left.set(key, code ?? inherited(key));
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
