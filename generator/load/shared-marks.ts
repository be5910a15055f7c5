// Finds the changes that `withChanges` left in a schema, and the place of each in a value.
import type { Change } from "../../runtime/core/changes.js";
import { EACH, type Path } from "../../runtime/core/path.js";
import type { Schema, SchemaObject } from "../../runtime/core/schema-types.js";
import { CHANGE_KEYWORD } from "../../runtime/core/shared-changes.js";
import { modernise } from "../../runtime/schema/modernise.js";
import { refTarget, refTo } from "../../runtime/schema/refs.js";
import { mapSubschemas, withoutKeywords, type Slot } from "../../runtime/schema/walk.js";
import { isChange } from "./definition-shape.js";

export type Mark = {
  change: Change;
  place: Path;
  /** No path stands for just this schema: it is inside itself, a tuple or a condition. */
  isAdrift: boolean;
};

/** Definitions that refer to each other have exponentially many paths. */
const MAX_REFERENCES = 2000;

function hasMarks(schema: Schema): boolean {
  return JSON.stringify(schema).includes(`"${CHANGE_KEYWORD}`);
}

function markKeys(schema: SchemaObject): string[] {
  return Object.keys(schema).filter((key) => key.startsWith(CHANGE_KEYWORD));
}

export function withoutSharedChanges(schema: SchemaObject): SchemaObject {
  const strip = (node: SchemaObject): SchemaObject =>
    mapSubschemas(withoutKeywords(node, ...markKeys(node)), (child) =>
      typeof child === "boolean" ? child : strip(child),
    );
  return hasMarks(schema) ? strip(schema) : schema;
}

/** Outermost first. */
export function findMarks(exported: SchemaObject | undefined): Mark[] {
  if (exported === undefined || !hasMarks(exported)) return [];
  const root = modernise(exported);
  const leading = referencesToMarks(root);
  const entered = new Set<string>();
  const marks: Mark[] = [];
  let budget = MAX_REFERENCES;

  function visit(node: Schema, place: Path, enclosing: string[], isAdrift: boolean): void {
    if (typeof node === "boolean") return;
    for (const change of markKeys(node).map((key): unknown => Reflect.get(node, key)))
      if (isChange(change)) marks.push({ change, place, isAdrift });
    const { $ref } = node;
    if ($ref !== undefined && leading.has($ref)) {
      budget -= 1;
      const isLast = enclosing.includes($ref) || budget < 0;
      if (!isLast || !entered.has($ref)) {
        if (isLast) entered.add($ref);
        visit(refTarget($ref, root) ?? true, place, [...enclosing, $ref], isAdrift || isLast);
      }
    }
    mapSubschemas(withoutKeywords(node, "$defs"), (child, slot) => {
      const step = stepOf(node, slot);
      visit(child, [...place, ...(step ?? [])], enclosing, isAdrift || step === undefined);
      return child;
    });
  }

  visit(root, [], [], false);
  return marks.toSorted((a, b) => a.place.length - b.place.length);
}

function stepOf(node: SchemaObject, [keyword, key]: Slot): Path | undefined {
  if (keyword === "properties") return [String(key)];
  if (["allOf", "anyOf", "oneOf"].includes(keyword)) return [];
  const holdsEach = ["items", "additionalProperties", "patternProperties"].includes(keyword);
  return holdsEach && node.prefixItems === undefined ? [EACH] : undefined;
}

/** The references behind which, at any depth, there is a mark. */
function referencesToMarks(root: SchemaObject): Set<string> {
  const texts = Object.entries(root.$defs ?? {}).map(([name, body]) => ({
    ref: refTo(name),
    text: JSON.stringify(body),
  }));
  const found = new Set(
    texts.filter(({ text }) => text.includes(CHANGE_KEYWORD)).map(({ ref }) => ref),
  );
  for (const target of found)
    for (const { ref, text } of texts) if (text.includes(JSON.stringify(target))) found.add(ref);
  return found;
}
