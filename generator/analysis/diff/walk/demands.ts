// A schema's demands in words.
import type { SchemaObject } from "../../../../runtime/core/schema-types.js";
import { listValues, show } from "../../describe.js";
import type { Gap } from "../../prover/gaps.js";
import { rangeOf } from "../../prover/numbers.js";
import { sizeOf, type Shape } from "../../prover/shape.js";

const BOUNDS: Record<string, { words: string; unit?: string; lower: boolean }> = {
  minimum: { words: "be at least", lower: true },
  exclusiveMinimum: { words: "be more than", lower: true },
  maximum: { words: "be at most", lower: false },
  exclusiveMaximum: { words: "be less than", lower: false },
  minLength: { words: "have at least", unit: "character", lower: true },
  maxLength: { words: "have at most", unit: "character", lower: false },
  minItems: { words: "have at least", unit: "item", lower: true },
  maxItems: { words: "have at most", unit: "item", lower: false },
  minProperties: { words: "have at least", unit: "field", lower: true },
  maxProperties: { words: "have at most", unit: "field", lower: false },
};

/** What follows "must": `be at least 5`. */
export function demandWords({ topic, demand }: Gap): string {
  const [keyword = "", value] = Object.entries(demand)[0] ?? [];
  const bound = BOUNDS[keyword];
  if (bound !== undefined && topic !== "constraint") {
    const unit = bound.unit === undefined ? "" : ` ${bound.unit}${value === 1 ? "" : "s"}`;
    return `${bound.words} ${show(value)}${unit}`;
  }
  switch (topic) {
    case "type":
      return "be an integer";
    case "enum":
      return `be ${listValues(demand.enum ?? [], "or")}`;
    case "multiple":
      return `be a multiple of ${show(value)}`;
    case "pattern":
      return `match the pattern ${show(value)}`;
    case "format":
      return `have the format ${show(value)}`;
    case "uniqueness":
      return "have unique items";
    case "dependency":
      return dependencyWords(demand);
    case "keys":
      return keyword === "propertyNames"
        ? `have field names that fit ${show(value)}`
        : "keep to its declared fields";
    case "exclusion":
      return `avoid what fits ${show(value)}`;
    default:
      return `fit ${show(demand)}`;
  }
}

function dependencyWords({ dependentRequired = {} }: SchemaObject): string {
  const [name, needs = []] = Object.entries(dependentRequired)[0] ?? [];
  return `have ${listValues(needs, "and")} whenever it has ${show(name)}`;
}

/** The other version's limit at the same end as the demand, if it has one. */
export function otherLimit({ demand }: Gap, other: Shape): number | undefined {
  const [keyword = "", value] = Object.entries(demand)[0] ?? [];
  const bound = BOUNDS[keyword];
  if (bound === undefined) return undefined;
  const { least, most } = sizeOf(other);
  const { low, high } = rangeOf(other);
  const [lower, upper] =
    bound.unit === undefined ? [low.value, high.value] : [least || -Infinity, most];
  const limit = bound.lower ? lower : upper;
  return Number.isFinite(limit) && limit !== value ? limit : undefined;
}
