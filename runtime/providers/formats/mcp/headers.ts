// `x-mcp-header` asks a client to copy an argument into an HTTP header. A client that finds one
// against the specification's rules (2026-07-28, Streamable HTTP) drops the tool from its list.
import type { Schema, SchemaObject } from "../../../core/schema-types.js";
import { quote } from "../../../core/text.js";
import { mapSubschemas, withoutKeywords } from "../../../schema/walk.js";

const KEYWORD = "x-mcp-header";
/** A `token` of RFC 9110. */
const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]+$/;
const TYPES: unknown[] = ["string", "integer", "boolean"];

type Location = (string | number)[];
export type HeaderFault = { at: Location; message: string };

/**
 * `input` without the annotations that break a rule. Of two with one name the first stays, so an
 * aliased field keeps its header under its current name.
 */
export function withLegalHeaders(
  input: SchemaObject,
  onFault?: (fault: HeaderFault) => void,
): SchemaObject {
  const taken = new Set<string>();

  /** Takes the header's name, or says why it cannot. */
  function claim(node: SchemaObject, at: Location): string | undefined {
    const name = node[KEYWORD];
    if (at.length === 0 || at.some((key, index) => index % 2 === 0 && key !== "properties"))
      return 'must be on a field that is reached through "properties" alone, not in a list, a union or a reference';
    if (typeof name !== "string" || !HEADER_NAME.test(name))
      return "must be the name of an HTTP header, with no spaces or separators";
    if (!TYPES.includes(node.type))
      return 'must be on a field whose one type is "string", "integer" or "boolean"';
    if (taken.has(name.toLowerCase())) return `names ${quote(name)} twice, ignoring case`;
    taken.add(name.toLowerCase());
    return undefined;
  }

  function visit(node: SchemaObject, at: Location): SchemaObject {
    const fault = node[KEYWORD] === undefined ? undefined : claim(node, at);
    if (fault !== undefined) onFault?.({ at: [...at, KEYWORD], message: `"${KEYWORD}" ${fault}.` });
    return mapSubschemas(
      fault === undefined ? node : withoutKeywords(node, KEYWORD),
      (child, slot): Schema =>
        typeof child === "boolean" ? child : visit(child, [...at, ...slot]),
    );
  }

  return visit(input, []);
}
