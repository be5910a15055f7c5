import { isJsonObject, own, type Json } from "../../core/json.js";
import { nearMiss } from "../../core/near-miss.js";
import { samePath, valueAt, type Path } from "../../core/path.js";
import type { Schema } from "../../core/schema-types.js";
import { listOf, nameOf, quote } from "../../core/text.js";
import type { Fault } from "../../schema/faults.js";
import { listedBy } from "../../schema/keywords.js";
import { Matcher, partsOf, possibleTypes, typeOf, type Shape } from "../../schema/view/index.js";
import type { LinkedVersion } from "../version.js";
import { describeSchema } from "./expected.js";
import { namesIn } from "./other-names.js";
import { sendInstead } from "./send-instead.js";

/** What is wrong at one place, and what to send instead. */
export type Explanation = { path: Path; message: string; remedy: string };

/** How many of an object's unknown fields are searched for the one that stands for a missing field. */
const MOST_STRAYS = 20;

const WRAPPER_NAMES = /^(properties|arguments|args|kwargs|input|parameters|params)$/i;

/**
 * Why `value` does not fit, for the first dozen places or fewer. With
 * `version`, fields are known by their other versions' names.
 */
export function explain(shape: Shape, value: Json, version?: LinkedVersion): Explanation[] {
  const matcher = new Matcher(shape.root);
  const explainer = new Explainer(shape, value, matcher, version);
  return matcher
    .faults(shape.root, value)
    .filter(
      ({ path }, index, all) => all.findIndex((other) => samePath(other.path, path)) === index,
    )
    .map((fault) => explainer.explain(fault));
}

/** For an event or a log, never for the model. */
export function summarise(explanations: Explanation[]): string {
  return explanations.map(({ message }) => ` ${message}`).join("");
}

class Explainer {
  constructor(
    private readonly shape: Shape,
    private readonly value: Json,
    private readonly matcher: Matcher,
    private readonly version: LinkedVersion | undefined,
  ) {}

  explain(fault: Fault): Explanation {
    const { path, keyword, schema } = fault;
    const name = nameOf(path);
    const say = (message: string, remedy: string): Explanation => ({ path, message, remedy });
    switch (keyword) {
      case "required":
      case "dependentRequired":
        return this.#missing(fault);
      case "additionalProperties":
      case "unevaluatedProperties":
        return this.#unknown(path);
      case "false":
      case "unevaluatedItems":
        return say(`${name} is not allowed.`, `Leave out ${name}.`);
      case "propertyNames": {
        const allowed = this.#describe(schema.propertyNames ?? true);
        return say(`${name} is not an allowed name: a name must be ${allowed}.`, `Rename ${name}.`);
      }
      case "not": {
        const refused = this.#describe(schema.not ?? true);
        return say(`${name} must not be ${refused}.`, `Change ${objectOf(path)}.`);
      }
      case "discriminator": {
        const allowed = this.#describe(schema);
        return say(
          `${name} is needed to say which form is meant: ${allowed}.`,
          `Send ${name} as ${allowed}.`,
        );
      }
      case "oneOf":
        return say(
          `${name} fits more than one of its forms, and must be just one: ${this.#describe(schema)}.`,
          `Send ${objectOf(path)} in one form only.`,
        );
      default:
        return this.#wrong(fault);
    }
  }

  #wrong({ path, keyword, schema, value }: Fault): Explanation {
    // Other parts may ask for more than the one that failed, as a second `minimum` does.
    const others = keyword === "anyOf" ? [] : this.#partsAt(path, value);
    const allowed = this.#describe({ allOf: [schema, ...others] });
    const parts = partsOf([schema, ...(schema.anyOf ?? [])], this.shape.root);
    const options = parts
      .flatMap((part) => listedBy(part) ?? [])
      .filter((each) => typeof each === "string");
    const meant = typeof value === "string" ? nearMiss(value, options) : undefined;
    const found = keyword === "type" ? `, not ${kindOf(value)}` : "";
    const guess = meant === undefined ? "" : ` Did you mean ${quote(meant)}?`;
    return {
      path,
      message: `${nameOf(path)} must be ${allowed}${found}.${guess}`,
      remedy: `Send ${objectOf(path)} as ${allowed}.`,
    };
  }

  #missing({ path, keyword, schema }: Fault): Explanation {
    const [parent, field, name] = [path.slice(0, -1), String(path.at(-1)), nameOf(path)];
    const shape = this.#shapeAt(parent);
    const holder = valueAt(this.value, parent);
    const sent = isJsonObject(holder) ? Object.keys(holder) : [];
    const allowed = this.#describe({
      allOf: [own(schema.properties, field) ?? true, ...shape.field(field).parts],
    });
    const needs = (key: string): boolean =>
      own(schema.dependentRequired, key)?.includes(field) === true;
    const reason = keyword === "required" ? "" : ` with ${quote(sent.find(needs))}`;
    const strays = sent
      .filter((key) => !shape.names.has(key))
      .slice(0, MOST_STRAYS)
      .map((key) => [...parent, key]);
    const wrapper = strays.find((place) => valueAt(this.value, [...place, field]) !== undefined);
    const stray = strays.find((place) =>
      samePath(this.#renamed(place) ?? this.#nearest(place) ?? [], path),
    );
    return {
      path,
      message: `${name} is required${reason}: ${allowed}.`,
      remedy: stray
        ? sendInstead(path, stray, this.version)
        : wrapper
          ? moveUp(wrapper)
          : `Add ${name}.`,
    };
  }

  #unknown(path: Path): Explanation {
    const unknown = `${nameOf(path)} is not a field`;
    const renamed = this.#renamed(path);
    if (renamed !== undefined) {
      const message = `${unknown} in this version, which calls it ${nameOf(renamed)}.`;
      return { path, message, remedy: sendInstead(renamed, path, this.version) };
    }
    const meant = this.#nearest(path);
    if (this.#isWrapper(path, meant)) {
      return {
        path,
        message: `${unknown}: what it holds belongs one level up.`,
        remedy: moveUp(path),
      };
    }
    if (meant !== undefined) {
      const message = `${unknown}. Did you mean ${nameOf(meant)}?`;
      return { path, message, remedy: sendInstead(meant, path, this.version) };
    }
    const names = listOf([...this.#shapeAt(path.slice(0, -1)).names], quote, "and");
    const message = names === "" ? `${unknown}.` : `${unknown}. The fields are ${names}.`;
    return { path, message, remedy: `Leave out ${nameOf(path)}.` };
  }

  /**
   * Whether an unknown field holds the fields of its parent, as in `{ arguments: { only: "x" } }`.
   * Told to leave it out, a model would make a valid call with none of them.
   */
  #isWrapper(path: Path, resembled: Path | undefined): boolean {
    // A misspelled field that takes an object is no wrapper.
    if (
      resembled &&
      possibleTypes(this.#partsAt(resembled, undefined), this.shape.root).includes("object")
    )
      return false;
    const inner = valueAt(this.value, path);
    const { names } = this.#shapeAt(path.slice(0, -1));
    const hasWrapperName = names.size > 0 && WRAPPER_NAMES.test(String(path.at(-1)));
    if (typeof inner === "string") return hasWrapperName && /^\s*\{\s*"/.test(inner);
    return (
      isJsonObject(inner) && Object.keys(inner).some((key) => hasWrapperName || names.has(key))
    );
  }

  #renamed(path: Path): Path | undefined {
    for (const here of this.version === undefined ? [] : namesIn(this.version, path)) {
      if (this.#shapeAt(here.slice(0, -1)).names.has(String(here.at(-1)))) return here;
    }
    return undefined;
  }

  /** The declared sibling, not sent already, that an unknown field resembles. */
  #nearest(path: Path): Path | undefined {
    const parent = path.slice(0, -1);
    const unsent = [...this.#shapeAt(parent).names].filter(
      (name) => valueAt(this.value, [...parent, name]) === undefined,
    );
    const meant = nearMiss(String(path.at(-1)), unsent);
    return meant === undefined ? undefined : [...parent, meant];
  }

  /** A scalar that fits no branch of a union is not held to any one of them. */
  #partsAt(path: Path, value: unknown): Schema[] {
    const key = path.at(-1);
    if (key === undefined || (typeof value === "object" && value !== null))
      return this.#shapeAt(path).parts;
    const parent = this.#shapeAt(path.slice(0, -1));
    return (typeof key === "string" ? parent.field(key) : parent.item(Number(key))).parts;
  }

  #shapeAt(path: Path): Shape {
    return this.shape.at(path, this.value, this.matcher);
  }

  #describe(schema: Schema): string {
    return describeSchema(schema, this.shape.root);
  }
}

function moveUp(wrapper: Path): string {
  const parent = wrapper.length === 1 ? "to the top level" : `into ${nameOf(wrapper.slice(0, -1))}`;
  return `Move the fields of ${nameOf(wrapper)} up ${parent}.`;
}

function objectOf(path: Path): string {
  return path.length === 0 ? "the arguments" : nameOf(path);
}

function kindOf(value: unknown): string {
  const type = typeOf(value);
  if (typeof value === "number" || typeof value === "boolean" || value === null)
    return String(value);
  return type === "string" ? "a string" : `an ${type}`;
}
