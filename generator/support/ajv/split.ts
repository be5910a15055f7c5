// Splits a schema into small functions. ajv compiles the keywords that it judges rightly and in
// linear time; the rest, and anything wide, becomes a call to a check from runtime/schema/checks.ts.
// Each field has a function of its own, which the versions of a tool share.
import { mapValues, own, type Json } from "../../../runtime/core/json.js";
import type { Schema, SchemaObject } from "../../../runtime/core/schema-types.js";
import { fits } from "../../../runtime/schema/faults.js";
import { listedBy } from "../../../runtime/schema/keywords.js";
import { isCheckedFormat } from "../../../runtime/schema/primitives.js";
import { refTarget } from "../../../runtime/schema/refs.js";
import { checkFields, checkMembers } from "./inline-checks.js";
import { list, type ValidatorModule } from "./module.js";
import { findRepeatedDefinitions, mayRepeatChecks } from "./repeats.js";
import { isScalar, selectorFor } from "./tags.js";
import { Evaluations } from "./unevaluated.js";

/** ajv's code for these keywords is used as it is, or replaced in compiler.ts. */
const PLAIN_KEYWORDS = new Set(
  `type minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minLength maxLength minItems
  maxItems uniqueItems minProperties maxProperties`.split(/\s+/),
);

/** Up to these counts, one test after another is quicker than a lookup. */
const MOST_INLINE = { fields: 64, members: 50, branches: 8 };

/** Of a sub-schema's JSON text. A longer one gets its own function, so that no function is huge. */
const LONGEST_INLINE = 2000;

/** What ajv is given. Its `calls` name the functions that check the rest. */
type Piece = SchemaObject & { calls?: string[] };

export class Splitter {
  readonly #pieces = new Map<SchemaObject, Piece>();
  /** The name of the function for each `$ref` met so far. */
  readonly #definitions = new Map<string, string>();
  readonly #evaluations: Evaluations;
  #remembers = false;

  constructor(
    private readonly root: SchemaObject,
    private readonly module: ValidatorModule,
  ) {
    this.#evaluations = new Evaluations(root, module, (schema) => this.#sharedCheck(schema));
  }

  /** Declares all that the root needs, and returns the name of its validator. */
  validator(): string {
    const repeated = findRepeatedDefinitions(this.root);
    const check = this.#check(this.root);
    // The map grows as it is iterated. These are function declarations, since they may form cycles.
    for (const [ref, name] of this.#definitions) {
      const target = refTarget(ref, this.root);
      const inner = repeated.has(ref) ? this.#sharedCheck(target) : this.#check(target);
      this.module.lines.push(`function ${name}(value) { return ${inner}(value); }`);
    }
    return this.#remembers ? this.module.constant("check", `thenForget(${check})`) : check;
  }

  /** The name of a function that checks a value against `schema`. */
  #check(schema: Schema): string {
    if (typeof schema === "boolean") return this.module.constant("check", `() => ${schema}`);
    const piece = this.#piece(schema);
    const [only, ...others] = Object.keys(piece).length === 1 ? (piece.calls ?? []) : [];
    return only !== undefined && others.length === 0 ? only : this.module.compiled(piece);
  }

  /** For a schema that is entered from two places. Work doubles only if it leads to another such. */
  #sharedCheck(schema: Schema): string {
    if (!mayRepeatChecks(schema)) return this.#check(schema);
    this.#remembers = true;
    return this.module.constant("check", `(value) => remembered(${this.#check(schema)}, value)`);
  }

  #inline(schema: Schema): Schema {
    if (typeof schema === "boolean") return schema;
    const piece = this.#piece(schema);
    return JSON.stringify(piece).length > LONGEST_INLINE ? { calls: [this.#check(schema)] } : piece;
  }

  #piece(node: SchemaObject): Piece {
    const known = this.#pieces.get(node);
    if (known !== undefined) return known;
    const piece: Piece = Object.fromEntries(
      Object.entries(node).filter(([keyword]) => PLAIN_KEYWORDS.has(keyword)),
    );
    this.#addValues(node, piece);
    this.#addFields(node, piece);
    this.#addItems(node, piece);
    this.#addCombinators(node, piece);
    for (const [keyword, helper] of [
      ["unevaluatedProperties", "otherFieldsFit"],
      ["unevaluatedItems", "otherItemsFit"],
    ] as const) {
      const rest = node[keyword] ?? true;
      if (rest === true) continue;
      this.#call(
        piece,
        `${helper}(${this.#evaluations.beside(keyword, node)}, ${this.#check(rest)})`,
      );
    }
    this.#pieces.set(node, piece);
    return piece;
  }

  #call(piece: Piece, expression: string): void {
    (piece.calls ??= []).push(this.module.constant("check", expression));
  }

  #addValues(node: SchemaObject, piece: Piece): void {
    if (node.pattern !== undefined) piece.pattern = this.module.pattern(node.pattern);
    if (node.format !== undefined && isCheckedFormat(node.format)) piece.format = node.format;
    for (const members of [node.const === undefined ? undefined : [node.const], node.enum]) {
      if (members === undefined) continue;
      const isShort = members.length > 0 && members.length <= MOST_INLINE.members;
      if (!isShort || !members.every(isScalar) || piece.enum !== undefined) {
        this.#call(piece, listedIn(members));
      } else if (Object.keys(piece).every((key) => key === "type")) {
        // A union may have thousands of literals, each a branch for its description's sake.
        const typed = members.filter((member) => fits(piece, member, piece));
        delete piece.type;
        this.#call(piece, checkMembers(typed));
      } else {
        piece.enum = [this.module.constant("check", checkMembers(members))];
      }
    }
  }

  #addFields(node: SchemaObject, piece: Piece): void {
    const { properties = {}, required = [], additionalProperties, propertyNames } = node;
    if (propertyNames !== undefined) piece.propertyNames = this.#inline(propertyNames);
    const names = [...new Set([...Object.keys(properties), ...required])];
    const needsLookup =
      names.length > MOST_INLINE.fields ||
      // A field such as `constructor` would be found on every object.
      names.some((name) => name in Object.prototype) ||
      (node.patternProperties ?? node.dependentRequired ?? node.dependentSchemas) !== undefined;
    if (needsLookup) return this.#call(piece, this.#fieldLookup(node));
    if (names.length === 0 && (additionalProperties ?? true) === true) return;
    const isObject = piece.type === "object";
    if (isObject) delete piece.type;
    const checkOf = (field: Schema): string | boolean =>
      typeof field === "boolean" ? field : this.#check(field);
    const named = tagsFirst(properties).map(([name, field]) => ({ name, check: checkOf(field) }));
    const others = checkOf(additionalProperties ?? true);
    this.#call(piece, checkFields({ isObject, required, named, others }));
  }

  #fieldLookup(node: SchemaObject): string {
    const { required = [], dependentRequired = {}, dependentSchemas = {} } = node;
    const pairs = (schemas: Record<string, Schema> = {}, key: (text: string) => string): string =>
      list(Object.entries(schemas).map(([text, field]) => list([key(text), this.#check(field)])));
    const dependents = mapValues({ ...dependentRequired, ...dependentSchemas }, (_, name) => ({
      required: own(dependentRequired, name) ?? [],
      allOf: [own(dependentSchemas, name) ?? true],
    }));
    const rules = [
      `required: ${JSON.stringify(required)}`,
      `named: ${pairs(node.properties, JSON.stringify)}`,
      `patterns: ${pairs(node.patternProperties, (source) => this.module.pattern(source))}`,
      `others: ${this.#check(node.additionalProperties ?? true)}`,
      `dependents: ${pairs(dependents, JSON.stringify)}`,
    ];
    return `hasFields({ ${rules.join(", ")} })`;
  }

  #addItems(node: SchemaObject, piece: Piece): void {
    const { prefixItems, items, contains, minContains = 1, maxContains = Infinity } = node;
    if (prefixItems !== undefined) {
      const prefix = list(prefixItems.map((item) => this.#check(item)));
      this.#call(piece, `hasItems(${prefix}, ${this.#check(items ?? true)})`);
    } else if (items !== undefined) {
      piece.items = this.#inline(items);
    }
    if (contains === undefined) return;
    this.#call(piece, `containsBetween(${this.#check(contains)}, ${minContains}, ${maxContains})`);
  }

  #addCombinators(node: SchemaObject, piece: Piece): void {
    if (node.$ref !== undefined) {
      const name = this.#definitions.get(node.$ref) ?? this.module.newName("definition");
      this.#definitions.set(node.$ref, name);
      (piece.calls ??= []).push(name);
    }
    for (const keyword of ["not", "if", "then", "else"] as const) {
      const part = node[keyword];
      if (part !== undefined) piece[keyword] = this.#inline(part);
    }
    for (const keyword of ["allOf", "anyOf", "oneOf"] as const) {
      const parts = node[keyword];
      if (parts === undefined) continue;
      if (parts.length <= MOST_INLINE.branches) {
        piece[keyword] = parts.map((part) => this.#inline(part));
      } else {
        const selector = selectorFor(keyword, parts, this.root, (part) => this.#check(part));
        this.#call(piece, `${keyword}(${selector})`);
      }
    }
  }
}

function listedIn(members: Json[]): string {
  return `isListed(${JSON.stringify(JSON.stringify(members))})`;
}

/** A wrong branch of a union then fails before it has looked at anything large. */
function tagsFirst(properties: Record<string, Schema>): [string, Schema][] {
  const isTag = (field: Schema): number =>
    Number(typeof field === "object" && listedBy(field) !== undefined);
  return Object.entries(properties).sort(([, a], [, b]) => isTag(b) - isTag(a));
}
