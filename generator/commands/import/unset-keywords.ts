import type { Schema, SchemaObject } from "../../../runtime/core/schema-types.js";
import { respell } from "../../../runtime/schema/dialects.js";
import { mapSubschemas, withoutKeywords } from "../../../runtime/schema/walk.js";
import { findKeywordFaults } from "../../load/schema/meta.js";

/**
 * `schema` without the keywords that a serialiser wrote for "not set", where they would make it
 * invalid: `"enum": null` from Go or Python, and `"properties": []` for PHP's empty map.
 */
export function withoutUnsetKeywords(schema: SchemaObject): SchemaObject {
  const unset = Object.keys(schema).filter((keyword) => {
    const value = schema[keyword];
    if (keyword === "properties" && Array.isArray(value)) return value.length === 0;
    return value === null && findKeywordFaults(respell({ [keyword]: value })).length > 0;
  });
  return mapSubschemas(withoutKeywords(schema, ...unset), (child): Schema =>
    typeof child === "boolean" ? child : withoutUnsetKeywords(child),
  );
}
