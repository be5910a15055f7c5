// What each schema library's module gives to the rest of the generator.
import type { SchemaObject } from "../../runtime/core/schema-types.js";
import { mapSubschemas } from "../../runtime/schema/walk.js";
import type { SchemaFault } from "./non-json.js";

export type Side = "input" | "output";

export type Library = {
  recognises(schema: object): boolean;
  /** May throw what the library throws. */
  toJson(schema: object, side: Side, notes: Notes): SchemaObject;
  /** The library parses every call, so its JSON is only an export of the schema. */
  alwaysParses?: boolean;
  /** Its objects drop the keys that they do not declare, unless their JSON says otherwise. */
  strips?: boolean;
  /** The order of fields and of union members is the library's, not the author's. */
  sorts?: boolean;
};

type Place = SchemaFault["at"];

/** What a library's module finds while it exports one schema. */
export class Notes {
  readonly faults: SchemaFault[] = [];
  /** Patterns that the library wrote itself, by the name of what the author asked for. */
  readonly builtInPatterns = new Map<string, string>();
  needsParsing = false;

  constructor(private readonly side: Side) {}

  refuse(at: Place, message: string, remedy: string): void {
    // A library may visit one schema several times, through its wrappers and copies.
    if (this.faults.some((fault) => fault.message === message && String(fault.at) === String(at)))
      return;
    this.faults.push({ at, message, remedy });
  }

  /** For a check or a conversion that only the library can run. It parses calls, but not results. */
  runsCode(at: Place, what: string): void {
    this.needsParsing = true;
    if (this.side === "input") return;
    this.refuse(
      at,
      `${what} would never run, since a result is sent as the handler returns it.`,
      "Declare the JSON that the handler returns, and check or convert the value in the handler.",
    );
  }
}

/** A copy of `schema` with each schema object in it changed, children first. */
export function rewriteSchemas(
  schema: SchemaObject,
  change: (node: SchemaObject) => SchemaObject,
): SchemaObject {
  return change(
    mapSubschemas(schema, (child) =>
      typeof child === "boolean" ? child : rewriteSchemas(child, change),
    ),
  );
}

/** Changes each `pattern`, and each key of `patternProperties`. */
export function rewritePatterns(
  schema: SchemaObject,
  change: (pattern: string) => string,
): SchemaObject {
  return rewriteSchemas(schema, (node) => {
    if (typeof node.pattern === "string") node.pattern = change(node.pattern);
    if (node.patternProperties !== undefined) {
      const entries = Object.entries(node.patternProperties);
      node.patternProperties = Object.fromEntries(
        entries.map(([pattern, values]) => [change(pattern), values]),
      );
    }
    return node;
  });
}
