import { own } from "../../core/json.js";
import type { Schema, SchemaObject } from "../../core/schema-types.js";
import { asObject, declaredTypes, listedBy } from "../../schema/keywords.js";
import { visitFields } from "../../schema/view/index.js";
import type { Report } from "../unsupported.js";
import { alternatives, takesKind, type StrictSchema } from "./strict-schema.js";

type Relation = (a: Schema, b: Schema) => boolean;

/** Reports each union where one value fits two branches, and is undone differently by them. */
export function reportAmbiguity(
  { schema: root, optional, encoded }: StrictSchema,
  report: Report,
): void {
  const memberPairs = (a: SchemaObject, b: SchemaObject): [Schema, Schema][] =>
    a.items !== undefined && b.items !== undefined
      ? [[a.items, b.items]]
      : Object.entries(a.properties ?? {}).flatMap(([name, field]): [Schema, Schema][] => {
          const other = own(b.properties, name);
          return other === undefined ? [] : [[field, other]];
        });

  const anyPair = (
    a: Schema,
    b: Schema,
    test: (x: SchemaObject, y: SchemaObject) => boolean,
  ): boolean => alternatives(a, root).some((x) => alternatives(b, root).some((y) => test(x, y)));

  function canOverlap(a: SchemaObject, b: SchemaObject): boolean {
    if (!sharesKind(a, b)) return false;
    if (a.properties === undefined || b.properties === undefined) return true;
    const required = [...(a.required ?? []), ...(b.required ?? [])];
    return required.every((name) => {
      const [one, other] = [own(a.properties, name), own(b.properties, name)];
      return one !== undefined && other !== undefined && overlap(one, other);
    });
  }

  // A recursive pair that is still being compared is assumed to overlap, which is the safe side.
  const overlap: Relation = memoised(true, (a, b) => anyPair(a, b, canOverlap));

  function conflict(first: Schema, second: Schema): boolean {
    const seen = pairMap<boolean>();
    const takesNull = (field: Schema): boolean =>
      alternatives(field, root).some((node) => takesKind(node, null));
    const differ: Relation = (a, b) => {
      if (a === b || seen(a).has(b)) return false;
      seen(a).set(b, true);
      if (optional.has(a) !== optional.has(b) && takesNull(a) && takesNull(b)) return true;
      return anyPair(
        a,
        b,
        (x, y) =>
          canOverlap(x, y) &&
          (encoded.has(x) !== encoded.has(y) || memberPairs(x, y).some((pair) => differ(...pair))),
      );
    };
    return differ(first, second);
  }

  visitFields(root, ({ anyOf = [] }, path) => {
    if (!anyOf.some((a, index) => anyOf.slice(index + 1).some((b) => conflict(a, b)))) return;
    report(
      path,
      "In strict mode one value would fit two branches of this union, and mean different things in them.",
      "Give each branch a required field with a literal of its own, or turn strict off.",
    );
  });
}

function sharesKind(a: SchemaObject, b: SchemaObject): boolean {
  const literals = listedBy(a) ?? listedBy(b);
  if (literals) return literals.some((literal) => takesKind(a, literal) && takesKind(b, literal));
  const kinds = (node: Schema): string[] =>
    (declaredTypes(asObject(node)) ?? []).map((type) => (type === "integer" ? "number" : type));
  return kinds(a).some((kind) => kinds(b).includes(kind));
}

function pairMap<Value>(): (first: Schema) => Map<Schema, Value> {
  const rows = new Map<Schema, Map<Schema, Value>>();
  return (first) => {
    const row = rows.get(first) ?? new Map<Schema, Value>();
    rows.set(first, row);
    return row;
  };
}

function memoised(assumed: boolean, decide: Relation): Relation {
  const known = pairMap<boolean>();
  return (a, b) => {
    if (!known(a).has(b)) known(a).set(b, assumed).set(b, decide(a, b));
    return known(a).get(b) ?? assumed;
  };
}
