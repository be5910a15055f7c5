// ajv loses track of what `contains`, a lone `if` and failed branches evaluate, so toolpin works it out.
import type { Schema, SchemaObject } from "../../../runtime/core/schema-types.js";
import { refTarget } from "../../../runtime/schema/refs.js";
import { list, type ValidatorModule } from "./module.js";
import { selectorFor } from "./tags.js";

type Keyword = "unevaluatedProperties" | "unevaluatedItems";

/** Declares the `Evaluated` records of runtime/schema/checks.ts for one root schema. */
export class Evaluations {
  readonly #names = {
    unevaluatedProperties: new Map<SchemaObject, string>(),
    unevaluatedItems: new Map<SchemaObject, string>(),
  };

  constructor(
    private readonly root: SchemaObject,
    private readonly module: ValidatorModule,
    /** Names the function that checks a schema. */
    private readonly check: (schema: Schema) => string,
  ) {}

  /** The name of the record of what the other keywords of `node` evaluate. */
  beside(keyword: Keyword, node: SchemaObject): string {
    const rest = keyword === "unevaluatedItems" ? node.items : node.additionalProperties;
    if (rest !== undefined) return this.#record(["all: true"]);
    const members = keyword === "unevaluatedItems" ? this.#items(node) : this.#fields(node);
    return this.#record([...members, `parts: ${list(this.#parts(keyword, node))}`]);
  }

  #of(keyword: Keyword, schema: Schema): string {
    if (typeof schema === "boolean") return this.#record([]);
    if (schema[keyword] !== undefined) return this.#record(["all: true"]);
    const name = this.#names[keyword].get(schema) ?? this.beside(keyword, schema);
    this.#names[keyword].set(schema, name);
    return name;
  }

  #record(members: string[]): string {
    return this.module.constant("evaluated", `{ ${members.join(", ")} }`);
  }

  #fields({ properties = {}, patternProperties = {} }: SchemaObject): string[] {
    const patterns = Object.keys(patternProperties).map((source) => this.module.pattern(source));
    const names = `names: new Set(${JSON.stringify(Object.keys(properties))})`;
    return patterns.length === 0 ? [names] : [names, `patterns: ${list(patterns)}`];
  }

  #items({ prefixItems = [], contains }: SchemaObject): string[] {
    const prefix = `prefix: ${prefixItems.length}`;
    return contains === undefined ? [prefix] : [prefix, `contains: ${this.check(contains)}`];
  }

  /** The schemas for the same value, each with the condition on which it counts. `not` never does. */
  #parts(keyword: Keyword, node: SchemaObject): string[] {
    const part = (schema: Schema = true, ...condition: string[]): string =>
      list([this.#of(keyword, schema), ...condition]);
    const selectors = (["allOf", "anyOf", "oneOf"] as const).flatMap((combinator) => {
      const branches = node[combinator];
      const member = (branch: Schema): string =>
        combinator === "allOf" ? part(branch) : part(branch, this.check(branch));
      return branches === undefined ? [] : [selectorFor(combinator, branches, this.root, member)];
    });
    const others = Object.entries(node.dependentSchemas ?? {}).map(([name, schema]) =>
      part(schema, this.check({ type: "object", required: [name] })),
    );
    if (node.$ref !== undefined) others.push(part(refTarget(node.$ref, this.root)));
    if (node.if !== undefined) {
      const holds = this.check(node.if);
      const fails = `(value) => !${holds}(value)`;
      others.push(part(node.if, holds), part(node.then, holds), part(node.else, fails));
    }
    return others.length === 0 ? selectors : [...selectors, `() => ${list(others)}`];
  }
}
