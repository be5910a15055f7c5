import type { SchemaObject } from "../../core/schema-types.js";

/**
 * Where one provider's saved tool list differs from `{ tools: [{ name, parameters }] }`. A file does
 * not say whose it is, and gateways mix the spellings, so `import` takes every provider's at once.
 */
export type ListShape = {
  /** Keys of the objects around a list, in a request or a response. */
  envelopes?: readonly string[];
  /** Keys of a list. */
  lists?: readonly string[];
  /** Keys that say that the list goes on in another page. */
  cursors?: readonly string[];
  /** The `type` of entries that hold a list of their own. */
  groups?: readonly string[];
  /** Keys of entries that are no tool of any kind. */
  markers?: readonly string[];
  /** Keys under which an entry holds its tool. */
  wrappers?: readonly string[];
  inputKeys?: readonly string[];
  outputKeys?: readonly string[];
  /** Keys under which a schema is one level down. */
  schemaWrappers?: readonly string[];
  /** Whether the list has a place for the `ToolMetadata` of this unwrapped tool. */
  hasMetadata?(tool: Record<string, unknown>): boolean;
  /** The provider's own language of schemas, if that is not JSON Schema. */
  schemaLanguage?: {
    /** `key` holds the schema, in a tool of the list that is under `listKey`. */
    isUsed(schema: Record<string, unknown>, key: string, listKey: string): boolean;
    toJsonSchema(schema: SchemaObject): SchemaObject;
  };
};
