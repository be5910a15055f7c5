import type { Json } from "../../core/json.js";
import type { JsonType, SchemaObject } from "../../core/schema-types.js";
import { moveToDescription } from "../schema/notes.js";

/** What one provider's strict mode takes. */
export type StrictRules = {
  /** As the subject of a message. */
  label: string;
  /** Every field must be required, so an optional one is made to accept `null`. */
  requiresAll: boolean;
  /** Such a field that takes `null` already gets a marker for it. Otherwise it cannot be left out. */
  hasNullMarker?: boolean;
  /** A union's discriminator that has a default is not made to accept `null`. */
  requiresDiscriminators?: boolean;
  /** If not, a value gets a branch for each of its types, and then its literals are described. */
  takesLiterals?(literals: Json[], types: JsonType[]): boolean;
  takesRecursion: boolean;
  takesWordingBesideRef: boolean;
  /** Whether a constraint on a value can stay in the schema, and need not move to the description. */
  keeps(keyword: string, node: SchemaObject): boolean;
  perTool?: Record<"properties" | "levels" | "enumValues" | "characters" | "longEnum", number>;
  perRequest?: Record<"tools" | "optional" | "unions", number>;
};

export const FORMATS = "date-time time date duration email hostname ipv4 ipv6 uuid".split(" ");

/** Patterns become a grammar, which has no lookaround, backreferences or word boundaries. */
export function isRegular(pattern = ""): boolean {
  return !/\(\?<?[=!]|\\[1-9bBk]/.test(pattern.replaceAll("\\\\", ""));
}

const NUMERIC = "minimum maximum exclusiveMinimum exclusiveMaximum multipleOf";

/** The constraints on each type that do not shape it. */
const CONSTRAINTS: Partial<Record<JsonType, string>> = {
  integer: NUMERIC,
  number: NUMERIC,
  string: "minLength maxLength pattern format contentEncoding contentMediaType",
  array: "minItems maxItems uniqueItems contains minContains maxContains prefixItems",
  object: "minProperties maxProperties propertyNames dependentRequired dependentSchemas",
};

const LOGIC = ["anyOf", "oneOf", "allOf", "not", "if", "then", "else"];
export const WORDING = ["title", "description", "default", "examples", "deprecated"];

/** The keywords of `node` that are wording, or constraints on `types`. */
export function constraintsOn(node: SchemaObject, types: JsonType[]): string[] {
  const constraints = types.flatMap((type) => CONSTRAINTS[type]?.split(" ") ?? []);
  return (
    [...new Set([...WORDING, ...constraints, ...(types.length > 0 ? LOGIC : [])])]
      // A `default` of null says nothing that the type does not.
      .filter((keyword) => node[keyword] !== undefined && node[keyword] !== null)
  );
}

/**
 * The wording of `node` and its constraints on `types`: as keywords where the provider takes them,
 * and otherwise in the description. Vendor keywords are left out.
 */
export function describe(node: SchemaObject, types: JsonType[], rules: StrictRules): SchemaObject {
  const present = constraintsOn(node, types);
  const moved = present.filter(
    (keyword) => keyword !== "title" && keyword !== "description" && !rules.keeps(keyword, node),
  );
  const picked = Object.fromEntries(present.map((keyword) => [keyword, node[keyword]]));
  return moveToDescription(picked, moved);
}
