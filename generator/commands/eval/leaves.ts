// Arguments as their leaves, which is how they are followed from one version to another.
import type { Link, LinkedVersion } from "../../../runtime/call/index.js";
import {
  isJsonObject,
  own,
  setOwn,
  type Json,
  type JsonObject,
} from "../../../runtime/core/json.js";
import {
  EACH,
  follow,
  formatPath,
  isUnder,
  keysOf,
  samePath,
  valueAt,
  type Path,
} from "../../../runtime/core/path.js";
import { hasTypedRest, Matcher, type Shape } from "../../../runtime/schema/view/index.js";

/** A value with nothing in it: a scalar, or an empty list or object. */
export type Leaf = { path: Path; value: Json };

export function leavesOf(value: Json, path: Path = []): Leaf[] {
  const keys = [...keysOf(value)];
  if (keys.length === 0) return path.length === 0 ? [] : [{ path, value }];
  return keys.flatMap((key) => leavesOf(valueAt(value, [key]) ?? null, [...path, key]));
}

export function fromLeaves(leaves: readonly Leaf[]): JsonObject {
  const root: JsonObject = {};
  for (const { path, value } of leaves) put(root, path, value);
  return root;
}

function put(tree: Json | undefined, [key, ...rest]: Path, leaf: Json): Json {
  if (key === undefined) return typeof leaf === "object" ? (tree ?? structuredClone(leaf)) : leaf;
  if (typeof key === "number") {
    const items = Array.isArray(tree) ? tree : [];
    items[key] = put(items[key], rest, leaf);
    return items;
  }
  const fields = isJsonObject(tree) ? tree : {};
  setOwn(fields, String(key), put(own(fields, String(key)), rest, leaf));
  return fields;
}

/** The same for every item of a list: `tags[].id`. */
export function patternOf(path: Path): string {
  return formatPath(path.map((key) => (typeof key === "number" ? EACH : key)));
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
