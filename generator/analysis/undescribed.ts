import type { SchemaObject } from "../../runtime/core/schema-types.js";
import { mapSubschemas, withoutKeywords } from "../../runtime/schema/walk.js";

/** The schema with no `description` at any depth. */
export function undescribed(schema: SchemaObject): SchemaObject {
  return mapSubschemas(withoutKeywords(schema, "description"), (child) =>
    typeof child === "boolean" ? child : undescribed(child),
  );
}
