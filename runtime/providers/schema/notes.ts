import type { SchemaObject } from "../../core/schema-types.js";
import { withoutKeywords } from "../../schema/walk.js";

/** `schema` with a line added to its description. */
export function withNote(schema: SchemaObject, note: string): SchemaObject {
  return { ...schema, description: schema.description ? `${schema.description}\n${note}` : note };
}

/** Takes keywords out of `schema` and tells the model about them in its description instead. */
export function moveToDescription(schema: SchemaObject, keywords: string[]): SchemaObject {
  const moved = keywords.filter((keyword) => schema[keyword] !== undefined);
  if (moved.length === 0) return schema;
  const listed = moved.map((keyword) => `${keyword}: ${JSON.stringify(schema[keyword])}`);
  return withNote(withoutKeywords(schema, ...moved), `(${listed.join(", ")})`);
}
