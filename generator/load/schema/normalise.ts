import { canonicalJson, own, setOwn, type Json } from "../../../runtime/core/json.js";
import type { Schema, SchemaObject } from "../../../runtime/core/schema-types.js";
import { asObject } from "../../../runtime/schema/keywords.js";
import { modernise, withDefinitions } from "../../../runtime/schema/modernise.js";
import { refName, refTarget, refTo } from "../../../runtime/schema/refs.js";
import { partsOf, restOf } from "../../../runtime/schema/view/index.js";
import { inPlaceSchemas, mapSubschemas, withoutKeywords } from "../../../runtime/schema/walk.js";
import { mergeIntersection } from "./merge.js";

/** Under these a schema is a condition or a part of a description: closing it changes the verdict. */
const STAY_OPEN = new Set(["not", "if", "then", "else", "dependentSchemas", "contains"]);

const ANY_KEY = "^(.*)$";
const FIRST_KEYWORDS = ["$ref", "type", "title", "description"];
const LAST_KEYWORDS = ["properties", "required", "additionalProperties"];

/**
 * TypeBox's output as it should be served: modern, with objects that declare properties closed,
 * intersections merged, unions of literals as `enum`, and records as `additionalProperties`.
 */
export function normalise(schema: SchemaObject): SchemaObject {
  const root = modernise(schema);
  const definitions = new Map<string, Schema>();
  // Reversed, so that the first of two equal definitions wins.
  const namesByText = new Map(
    Object.entries(root.$defs ?? {})
      .toReversed()
      .map(([name, body]) => [canonicalJson(body), name]),
  );

  /** A definition that is used both closed and open needs a copy for each. */
  function define(ref: string, close: boolean): string {
    const name = close ? refName(ref) : `${refName(ref)}.open`;
    if (!definitions.has(name)) {
      definitions.set(name, true);
      definitions.set(name, rewrite(asObject(refTarget(ref, root)), close));
    }
    return refTo(name);
  }

  function rewriteChild(child: Schema, close: boolean): Schema {
    if (typeof child === "boolean") return child;
    // A recursive type stands both where it is used and in `$defs`; once is enough.
    const name =
      child.properties && namesByText.size > 0 ? namesByText.get(canonicalJson(child)) : undefined;
    return rewrite(name === undefined ? child : { $ref: refTo(name) }, close);
  }

  function rewrite(source: SchemaObject, close: boolean): SchemaObject {
    const node = recordAsMap(mergeIntersection(source, root));
    const describers = [node.properties, node.$ref, node.anyOf, node.oneOf, ...(node.allOf ?? [])];
    const describedTwice = describers.filter((part) => part !== undefined).length > 1;
    const rewritten = mapSubschemas(node, (child, [keyword]) => {
      const partial = describedTwice && ["allOf", "anyOf", "oneOf"].includes(keyword);
      return rewriteChild(child, close && !partial && !STAY_OPEN.has(keyword));
    });
    if (node.$ref !== undefined) rewritten.$ref = define(node.$ref, close && !describedTwice);
    return inReadingOrder(
      foldLiterals(close ? { ...rewritten, ...closing(node, root) } : rewritten),
    );
  }

  return withDefinitions(rewrite(withoutKeywords(root, "$defs"), true), definitions);
}

/** `Type.Record`'s pattern does not match a key that holds a newline, which would go unchecked. */
function recordAsMap(node: SchemaObject): SchemaObject {
  const values = own(node.patternProperties, ANY_KEY);
  if (values === undefined || Object.keys(node.patternProperties ?? {}).length > 1) return node;
  return { ...withoutKeywords(node, "patternProperties"), additionalProperties: values };
}

function closing(node: SchemaObject, root: SchemaObject): SchemaObject {
  if (node.properties === undefined && node.patternProperties === undefined) return {};
  if (restOf(node) !== undefined) return {};
  const undeclared = (name: string): boolean => own(node.properties, name) === undefined;
  if (node.properties !== undefined && node.required?.some(undeclared) === true) return {};
  const parts = partsOf([node], root, inPlaceSchemas);
  return parts.some((part) => Object.keys(part.properties ?? {}).some(undeclared))
    ? { unevaluatedProperties: false }
    : { additionalProperties: false };
}

function foldLiterals(node: SchemaObject): SchemaObject {
  const literals = (node.anyOf ?? []).map(asObject).filter(isBareLiteral);
  if (node.anyOf === undefined || literals.length < 2) return node;
  const members = literals.flatMap((literal): Json[] => literal.enum ?? [literal.const ?? null]);
  const [type, ...otherTypes] = new Set(literals.flatMap((literal) => literal.type ?? []));
  const folded: SchemaObject = {
    type: otherTypes.length > 0 && type ? [type, ...otherTypes] : type,
    enum: [...new Set(members)],
  };
  const others = node.anyOf.filter((branch) => !isBareLiteral(asObject(branch)));
  if (others.length > 0) return { ...node, anyOf: [folded, ...others] };
  const constrained = node.type !== undefined || node.enum !== undefined;
  return constrained
    ? { ...node, anyOf: [folded] }
    : { ...withoutKeywords(node, "anyOf"), ...folded };
}

/** A literal with a description of its own stays a branch, or the model would lose that text. */
function isBareLiteral(branch: SchemaObject): boolean {
  const keywords = Object.keys(branch).toSorted().join();
  return keywords === "const,type" || keywords === "enum,type";
}

function inReadingOrder(node: SchemaObject): SchemaObject {
  const middle = Object.keys(node).filter(
    (key) => !FIRST_KEYWORDS.includes(key) && !LAST_KEYWORDS.includes(key),
  );
  const ordered: SchemaObject = {};
  for (const keyword of [...FIRST_KEYWORDS, ...middle, ...LAST_KEYWORDS]) {
    if (node[keyword] !== undefined) setOwn(ordered, keyword, node[keyword]);
  }
  return ordered;
}
