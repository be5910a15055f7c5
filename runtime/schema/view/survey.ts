import type { Schema, SchemaObject } from "../../core/schema-types.js";
import { findFaults, type Fault } from "../faults.js";
import { mapSubschemas, withoutKeywords } from "../walk.js";
import { Union } from "./union.js";

/** Only a yes or no is wanted of these, so the unions inside them must be real. */
const VERDICT_ONLY = new Set(["not", "if", "contains", "propertyNames"]);

/** Ends the names of rewritten definitions. No name in a modern schema holds it. */
const REWRITTEN = "~";

/**
 * Finds a schema's faults as far as its unions, and reports each union that it meets instead of
 * trying the branches. Trying them blindly doubles the work at each level of a recursive union.
 */
export class Survey {
  static readonly #known = new WeakMap<SchemaObject, Survey>();

  static of(root: SchemaObject): Survey {
    const survey = Survey.#known.get(root) ?? new Survey(root);
    Survey.#known.set(root, survey);
    return survey;
  }

  readonly #unions = new Map<Schema[], Union>();
  readonly #markers = new Map<SchemaObject, Union>();
  readonly #rewritten = new Map<SchemaObject, SchemaObject>();
  readonly #originals = new Map<SchemaObject, SchemaObject>();
  #definitions: SchemaObject | undefined;

  constructor(readonly root: SchemaObject) {}

  unionsOf(schema: SchemaObject): Union[] {
    return (["anyOf", "oneOf"] as const).flatMap((keyword) => {
      const branches = schema[keyword];
      if (branches === undefined) return [];
      const union = this.#unions.get(branches) ?? new Union(branches, keyword, this.root);
      this.#unions.set(branches, union);
      return [union];
    });
  }

  /** An entry with a `union` is no fault yet: its value still has to be judged against that. */
  *find(schema: Schema, value: unknown): Generator<Fault & { union: Union | undefined }> {
    this.#definitions ??= this.#rewriteDefinitions();
    for (const fault of findFaults(this.#rewrite(schema), value, this.#definitions)) {
      yield {
        path: fault.path,
        keyword: fault.keyword,
        schema: this.#originals.get(fault.schema) ?? fault.schema,
        value: fault.value,
        union: this.#markers.get(fault.schema),
      };
    }
  }

  #rewriteDefinitions(): SchemaObject {
    const entries = Object.entries(this.root.$defs ?? {}).flatMap(([name, schema]) => [
      [name, schema],
      [name + REWRITTEN, this.#rewrite(schema)],
    ]);
    return { $defs: Object.fromEntries(entries) };
  }

  /** The schema with each union swapped for a marker that no value passes. */
  #rewrite(schema: Schema): Schema {
    if (typeof schema === "boolean") return schema;
    const known = this.#rewritten.get(schema);
    if (known !== undefined) return known;
    const node = mapSubschemas(
      withoutKeywords(schema, "$defs", "anyOf", "oneOf"),
      (child, [keyword]) => (VERDICT_ONLY.has(keyword) ? child : this.#rewrite(child)),
    );
    if (node.$ref !== undefined) node.$ref += REWRITTEN;
    for (const union of this.unionsOf(schema)) {
      const marker = { not: true };
      this.#markers.set(marker, union);
      node.allOf = [...(node.allOf ?? []), marker];
    }
    this.#rewritten.set(schema, node);
    this.#originals.set(node, schema);
    return node;
  }
}
