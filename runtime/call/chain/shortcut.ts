// Most calls agree with their step's changes, and a few look-ups show that with no walk of the schema.
import { sameJson, type Json } from "../../core/json.js";
import { EACH, follow, valueAt, type Path } from "../../core/path.js";
import type { Shape } from "../../schema/view/index.js";
import { sourcePaths, targetPaths, type Changes } from "../changes/changes.js";
import { mayRecur } from "../changes/recursion.js";
import { rivalOf } from "./collisions.js";

/** True if an adapter's output surely needs no refusal and no edit. False leaves that open. */
export type Shortcut = (input: Json, output: Json) => boolean;

/** A generated adapter follows the changes by itself, so only a collision can be wrong with it. */
export function shortcutFor(changes: Changes, source: Shape, isDerived: boolean): Shortcut {
  const paths = [...sourcePaths(changes), ...targetPaths(changes)];
  if (mayRecur(source.root) || paths.some((path) => path.includes(EACH))) return () => false;

  const { renames, backfills, values, drops, ignores, forward } = changes;
  const tests = targetPaths(changes).map((target): Shortcut => {
    const rival = rivalOf(target, changes);
    return (input) => valueAt(input, rival) === undefined;
  });
  const lacksOldName = (path: Path): Shortcut => {
    const place = [...follow(path.slice(0, -1), forward), ...path.slice(-1)];
    return (_, output) => valueAt(output, place) === undefined;
  };
  if (!isDerived) {
    for (const { from, to } of renames) {
      tests.push(
        lacksOldName(from),
        (input, output) => valueAt(output, to) !== undefined || valueAt(input, from) === undefined,
      );
    }
    for (const { path } of backfills)
      tests.push((_, output) => valueAt(output, path) !== undefined);
    for (const { path, renamed } of values) {
      tests.push((input) => !renamed.has(valueAt(input, path) ?? null));
    }
    for (const { path, as, default: empty } of drops) {
      tests.push(lacksOldName(path), (input) => {
        const sent = valueAt(input, path);
        return sent === undefined || sameJson(sent, as === undefined ? empty : as);
      });
    }
    tests.push(...ignores.map(lacksOldName));
  }
  return (input, output) => tests.every((test) => test(input, output));
}
