// Patterns that are valid in JavaScript, and that make a provider refuse the whole request.
import type { Schema, SchemaObject } from "../../core/schema-types.js";
import { modernise } from "../../schema/modernise.js";
import { mapSubschemas, visitSchemas, withoutKeywords } from "../../schema/walk.js";
import { moveToDescription } from "./notes.js";

/** An escape, a whole character class, the start of a special group, or a count such as `{1,5}`. */
const TOKEN = /\\u\{|\\.|\[(?:\\.|[^\\\]])*\]|\(\?.|\)?\{\d+(?:,\d*)?\}/gs;

const JAVASCRIPT_ONLY = /^(?:\\[pPkc]|\\u\{|\(\?<|\[\^?\]$)/;

/**
 * Whether other engines compile it too. OpenAI's is Python's `re`, which has no `\p{L}`, `\u{61}`,
 * `\cJ`, `(?<name>)` or `[^]`, and only some lookbehinds.
 */
export function isPortable(pattern = ""): boolean {
  return (pattern.match(TOKEN) ?? []).every(
    (token) =>
      !JAVASCRIPT_ONLY.test(token) && (!token.startsWith("[") || isPortable(token.slice(1, -1))),
  );
}

/** At least the most copies of one part that a pattern's counts ask for. Counted groups may nest. */
export function mostRepeats(pattern = ""): number {
  let [ofGroups, ofOthers] = [1, 1];
  for (const token of pattern.match(TOKEN) ?? []) {
    if (!/^\)?\{/.test(token)) continue;
    const count = Math.max(1, ...(token.match(/\d+/g) ?? []).map(Number));
    if (token.startsWith(")")) ofGroups *= count;
    else ofOthers = Math.max(ofOthers, count);
  }
  return ofGroups * ofOthers;
}

function hasOnlyPortable(schema: Schema | undefined): boolean {
  let portable = true;
  visitSchemas(schema ?? true, ({ pattern, patternProperties = {} }) => {
    portable &&= [pattern, ...Object.keys(patternProperties)].every(isPortable);
  });
  return portable;
}

/** Rules that would refuse more, and not less, if a pattern were only taken out of them. */
const CONDITIONS = [["not"], ["if", "then", "else"], ["contains", "minContains", "maxContains"]];

/** `schema` with each pattern that is not portable moved into a description. */
export function withPortablePatterns(schema: SchemaObject): SchemaObject {
  // In a modern schema, no reference points into a keyword that may be moved.
  return hasOnlyPortable(schema) ? schema : describePatterns(modernise(schema));
}

function describePatterns(schema: SchemaObject): SchemaObject {
  const { pattern, patternProperties = {}, oneOf, anyOf } = schema;
  const moved = CONDITIONS.filter(
    ([keyword = ""]) => !hasOnlyPortable({ [keyword]: schema[keyword] }),
  ).flat();
  if (!isPortable(pattern)) moved.push("pattern");
  if (!Object.keys(patternProperties).every(isPortable)) {
    moved.push("patternProperties", "additionalProperties", "unevaluatedProperties");
  }
  const node = mapSubschemas(moveToDescription(schema, moved), (child) =>
    typeof child === "boolean" ? child : describePatterns(child),
  );
  // Branches that only a pattern told apart now overlap.
  if (oneOf === undefined || oneOf.every(hasOnlyPortable)) return node;
  return anyOf === undefined
    ? { ...withoutKeywords(node, "oneOf"), anyOf: node.oneOf }
    : moveToDescription({ ...node, oneOf }, ["oneOf"]);
}
