// Values and shapes in words, short enough for one line.
import type { Json } from "../../runtime/core/json.js";
import { fieldNames, fieldTerm, requiredNames } from "./prover/children.js";
import { isWhole, rangeOf } from "./prover/numbers.js";
import { distinct, KINDS, type Shape } from "./prover/shape.js";
import type { Space } from "./prover/space.js";

const LONGEST_VALUE = 80;
const MOST_LISTED = 6;

/** As JSON. Where that is cut short, its last string is closed, so that quotes always pair up. */
export function show(value: unknown, longest = LONGEST_VALUE): string {
  const characters = Array.from(JSON.stringify(value) ?? "nothing");
  if (characters.length <= longest) return characters.join("");
  const kept = characters
    .slice(0, longest - 1)
    .join("")
    .replace(/(\\.)|\\$/g, "$1");
  const quotes = kept.replace(/\\.|[^"]/g, "").length;
  return `${kept}…${quotes % 2 === 0 ? "" : '"'}`;
}

/** A plain name as it is, and any other in quotes. */
function showName(name: string): string {
  return /^\w+$/.test(name) ? name : show(name);
}

export function listWords(words: string[], joiner: "and" | "or"): string {
  const shown =
    words.length > MOST_LISTED
      ? [...words.slice(0, MOST_LISTED - 1), `${words.length - MOST_LISTED + 1} more`]
      : words;
  return shown.length < 2
    ? shown.join("")
    : `${shown.slice(0, -1).join(", ")} ${joiner} ${shown.at(-1)}`;
}

export function listValues(values: Json[], joiner: "and" | "or"): string {
  return listWords(distinct(values.map((value) => show(value))), joiner);
}

function typeName(shape: Shape): string {
  return shape.kind === "number" && isWhole(rangeOf(shape)) ? "integer" : shape.kind;
}

/** "string or null". */
export function describeTypes(shapes: Shape[]): string {
  const names = distinct(shapes.map(typeName));
  if (KINDS.every((kind) => names.includes(kind))) return "any value";
  return names.length === 0 ? "nothing" : listWords(names, "or");
}

/** What tells a branch from the others: `object with kind "circle"`, `string of format date`. */
export function describeShape(space: Space, shape: Shape): string {
  const format = shape.parts.find((part) => part.format !== undefined)?.format;
  if (shape.kind !== "object")
    return format === undefined
      ? typeName(shape)
      : `${typeName(shape)} of format ${showName(format)}`;
  const required = requiredNames(shape);
  for (const name of required) {
    const tags = space.termMembers(fieldTerm(space, shape, name));
    if (tags?.length === 1) return `object with ${showName(name)} ${show(tags[0])}`;
  }
  const names = required.length > 0 ? required : fieldNames(shape);
  return names.length === 0 ? "object" : `object with ${listWords(names.map(showName), "and")}`;
}
