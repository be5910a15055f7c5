// Arguments as their leaves, which is how they are followed from one version to another.
import type { Link, LinkedVersion } from "../../../runtime/call/index.js";
import type { Json, JsonObject } from "../../../runtime/core/json.js";
import { withLeaf, type Leaf } from "../../../runtime/core/leaves.js";
import {
  EACH,
  follow,
  formatPath,
  inEveryItem,
  isUnder,
  samePath,
  valueAt,
  type Path,
} from "../../../runtime/core/path.js";
import { hasTypedRest, Matcher, type Shape } from "../../../runtime/schema/view/index.js";

export function fromLeaves(leaves: readonly Leaf[]): JsonObject {
  const root: JsonObject = {};
  for (const { path, value } of leaves) {
    // An empty list or object does not replace one that other leaves have filled.
    const held = typeof value === "object" ? valueAt(root, path) : undefined;
    withLeaf(root, path, held ?? structuredClone(value));
  }
  return root;
}

/** The path as text, without its list indexes: `tags[].id` for `tags[2].id`. */
export function patternOf(path: Path): string {
  return formatPath(inEveryItem(path));
}

/** Where a value arrives, by what the steps declare. Nowhere, if one of them leaves it out. */
export function followUp(path: Path, links: readonly Link[]): Path | undefined {
  let at = path;
  for (const { declared } of links) {
    const gone = [...declared.ignores, ...declared.drops.map((drop) => drop.path)];
    const here = at;
    if (gone.some((pattern) => isUnder(here, pattern))) return undefined;
    at = follow(at, declared.forward);
  }
  return at;
}

/** A leaf under the name and the value that it had before the steps, by what they declare. */
export function followDown(leaf: Leaf, links: readonly Link[]): Leaf | undefined {
  let { path, value } = leaf;
  for (const { declared } of links.toReversed()) {
    const older = follow(path, declared.back);
    const pairs = declared.values.find((values) => isUnder(older, values.path))?.renamed ?? [];
    const newer = value;
    [value] = [...pairs].find(([, to]) => to === newer) ?? [value];
    path = older;
  }
  const there = followUp(path, links);
  return there !== undefined && samePath(there, leaf.path) ? { path, value } : undefined;
}

/** What `version` says of a place in `args`; nothing if it has no such field. */
export function shapeAt(version: LinkedVersion, args: JsonObject, path: Path): Shape | undefined {
  let shape = version.prepared.shape;
  const matcher = new Matcher(shape.root);
  let value: Json | undefined = args;
  for (const key of path) {
    const chosen = shape.choose(value, matcher);
    if (typeof key === "string") {
      const isFielded = chosen.hasProperties || (chosen.isClosed && value === args);
      if (isFielded && !chosen.names.has(key) && !chosen.parts.some(isMapLike)) return undefined;
      shape = chosen.field(key);
    } else {
      shape = chosen.item(key === EACH ? 0 : key);
    }
    value = valueAt(value, [key]);
  }
  return shape;
}

function isMapLike(part: Shape["parts"][number]): boolean {
  return hasTypedRest(part) || part.patternProperties !== undefined;
}
