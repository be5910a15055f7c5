import { own, type Json } from "../../core/json.js";
import { valueAt, type Path } from "../../core/path.js";
import type { Schema, SchemaObject } from "../../core/schema-types.js";
import {
  fieldSchemas,
  hasTypedRest,
  Matcher,
  possibleParts,
  type Shape,
} from "../../schema/view/index.js";

/** A schema names a `field`, describes an `entry` of a map, and merely lets the rest through. */
export type KeyKind = "field" | "entry" | "undeclared";

/** A call or a result with its schema, which says what each place in it is. */
export class TypedValue {
  readonly #matcher: Matcher;

  constructor(
    readonly shape: Shape,
    readonly value: Json,
  ) {
    this.#matcher = new Matcher(shape.root);
  }

  at(place: Path): Json | undefined {
    return valueAt(this.value, place);
  }

  /** In the union branches that the value takes. */
  shapeAt(place: Path): Shape {
    return this.shape.at(place, this.value, this.#matcher);
  }

  /** What the last key of `place` is, or would be if it were there. A list's item is a `field`. */
  kindOf(place: Path): KeyKind {
    const [parent, name] = [place.slice(0, -1), place.at(-1)];
    if (typeof name !== "string") return "field";
    const { names, required, parts } = this.shapeAt(parent);
    if (names.has(name) || required.has(name)) return "field";
    // A condition may declare it, or a second branch that the object fits too.
    const declares = (part: SchemaObject): boolean =>
      own(part.properties, name) !== undefined && this.#fits(part, this.at(parent));
    if (possibleParts({ allOf: parts }, this.shape.root).some(declares)) return "field";
    const isEntry = parts.some((part) => hasTypedRest(part) || fieldSchemas(part, name).length > 0);
    return isEntry ? "entry" : "undeclared";
  }

  /** The schemas that a value at `place` must fit, with no branch chosen there. */
  schemasAt(place: Path): SchemaObject[] {
    const [parent, key] = [this.shapeAt(place.slice(0, -1)), place.at(-1)];
    return (typeof key === "number" ? parent.item(key) : parent.field(String(key))).parts;
  }

  /** Whether `value` may stand at `place`, leaving aside rules across fields. */
  allows(place: Path, value: Json): boolean {
    return this.#fits({ allOf: this.schemasAt(place) }, value);
  }

  #fits(schema: Schema, value: Json | undefined): boolean {
    return this.#matcher.faults(schema, value).length === 0;
  }
}
