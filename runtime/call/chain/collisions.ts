// A rename or a backfill writes to a place where the value may already have a key of its own.
import { sameJson, type Json } from "../../core/json.js";
import { EACH, follow, isUnder, placesOf, samePath, type Path } from "../../core/path.js";
import type { Shape } from "../../schema/view/index.js";
import { targetPaths, type Changes } from "../changes/changes.js";
import type { TypedValue } from "../changes/typed-value.js";

/**
 * The keys of `input` that its schema does not name, and that stand where a change puts a field.
 * After `renamed("cwd", "dir")`, a map's entry `dir` would be overwritten, or be read as that field.
 */
export function findCollisions(changes: Changes, input: TypedValue, output: TypedValue): Path[] {
  const { forward, back, ignores } = changes;
  const found: Path[] = [];
  const collect = (target: Path, agrees: (place: Path, landing: Path) => boolean): void => {
    for (const place of placesOf(input.value, rivalOf(target, changes))) {
      const landing = follow(place, forward);
      const collides =
        landing.length === target.length &&
        isUnder(landing, target) &&
        !ignores.some((ignored) => isUnder(place, ignored)) &&
        input.kindOf(place) !== "field" &&
        // In a union, the change may be about other branches only.
        output.kindOf(landing) === "field" &&
        !agrees(place, landing);
      if (collides) found.push(place);
    }
  };
  const holds = (place: Path, value: Json | undefined): boolean => sameJson(input.at(place), value);

  for (const { to } of changes.renames) {
    // A caller may send one value under both the old name and the new one.
    collect(
      to,
      (place, landing) =>
        input.kindOf(place) === "undeclared" && holds(place, input.at(follow(landing, back))),
    );
  }
  for (const { path } of changes.backfills) {
    collect(path, (place, landing) => holds(place, output.at(landing)));
  }
  return found;
}

/** False where the schema rules out every collision, as closed objects do. */
export function mayCollide(changes: Changes, source: Shape): boolean {
  return targetPaths(changes).some((target) => mayHoldUnnamed(source, rivalOf(target, changes)));
}

/** The place whose value would arrive at `target` if nothing were renamed to it. */
export function rivalOf(target: Path, { back }: Changes): Path {
  return follow(
    target,
    back.filter(({ from }) => !samePath(from, target)),
  );
}

function mayHoldUnnamed(shape: Shape, [key, ...rest]: Path): boolean {
  if (key === undefined) return false;
  if (typeof key === "string") {
    return shape.names.has(key) ? mayHoldUnnamed(shape.field(key), rest) : !shape.isClosed;
  }
  const isList = key === EACH && shape.parts.some(({ items }) => items !== undefined);
  return !isList || mayHoldUnnamed(shape.item(0), rest);
}
