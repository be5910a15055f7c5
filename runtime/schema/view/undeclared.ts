import { own, type Json, type JsonObject } from "../../core/json.js";
import type { Path } from "../../core/path.js";
import { declaredTypes } from "../keywords.js";
import { Matcher } from "./matcher.js";
import { isMap } from "./members.js";
import type { Shape } from "./shape.js";

/** A field that the schema lets through without naming it, so that no adapter knows of it. */
export type Undeclared = { path: Path; holder: JsonObject; value: Json };

/**
 * The undeclared fields of valid arguments. A map, or an object with no `properties`, travels as one
 * value, so its keys do not count; `withinOpaque` counts those of the latter too.
 */
export function findUndeclared(
  shape: Shape,
  args: JsonObject,
  withinOpaque = false,
): Undeclared[] | undefined {
  const search = new Search(new Matcher(shape.root, true), withinOpaque);
  search.visitFields(shape, args);
  return search.found;
}

class Search {
  found: Undeclared[] | undefined;
  private readonly path: (string | number)[] = [];

  constructor(
    private readonly matcher: Matcher,
    private readonly withinOpaque: boolean,
  ) {}

  visitFields(unchosen: Shape, holder: JsonObject): void {
    const shape = unchosen.choose(holder, this.matcher);
    const isFielded = shape.hasProperties || this.keysAreFields(shape);
    if (isFielded && !shape.isClosed) {
      for (const name in holder) {
        if (shape.names.has(name)) continue;
        (this.found ??= []).push({
          path: [...this.path, name],
          holder,
          value: holder[name] ?? null,
        });
      }
    }
    if (this.withinOpaque || (!isFielded && shape.open?.others)) {
      for (const name of isFielded ? shape.names : Object.keys(holder)) {
        this.visit(shape.field(name), name, own(holder, name));
      }
    } else if (shape.open !== null) {
      for (const field of shape.open.fields)
        this.visit(field.shape, field.name, own(holder, field.name));
    }
  }

  private visit(shape: Shape, key: string | number, value: Json | undefined): void {
    if (typeof value !== "object" || value === null) return;
    if (shape.open === null && !this.withinOpaque) return;
    this.path.push(key);
    if (Array.isArray(value)) {
      const chosen = shape.choose(value, this.matcher);
      value.forEach((item, index) => this.visit(chosen.item(index), index, item));
    } else {
      this.visitFields(shape, value);
    }
    this.path.pop();
  }

  /** The root counts even with no `properties`, since an adapter always builds the arguments anew. */
  private keysAreFields({ parts }: Shape): boolean {
    const isRoot = this.path.length === 0;
    if ((!isRoot && !this.withinOpaque) || parts.some(isMap)) return false;
    return isRoot || parts.some((part) => declaredTypes(part)?.includes("object"));
  }
}
