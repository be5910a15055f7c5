// Takes a JSON value apart into its leaves, and builds one from leaves.
import { isJsonObject, own, setOwn, type Json } from "./json.js";
import { keysOf, valueAt, type Path } from "./path.js";

/** A value with nothing in it: a scalar, or an empty list or object. */
export type Leaf = { path: Path; value: Json };

/** `path` is where `value` lies. The root is never a leaf, so `{}` has none. */
export function leavesOf(value: Json, path: Path = []): Leaf[] {
  const keys = [...keysOf(value)];
  if (keys.length === 0) return path.length === 0 ? [] : [{ path, value }];
  return keys.flatMap((key) => leavesOf(valueAt(value, [key]) ?? null, [...path, key]));
}

/** Puts `leaf` at a path in `tree`, in place, and makes the lists and objects on the way to it. */
export function withLeaf(tree: Json | undefined, [key, ...rest]: Path, leaf: Json): Json {
  if (key === undefined) return leaf;
  if (typeof key === "number") {
    const items = Array.isArray(tree) ? tree : [];
    items[key] = withLeaf(items[key], rest, leaf);
    return items;
  }
  const fields = isJsonObject(tree) ? tree : {};
  setOwn(fields, String(key), withLeaf(own(fields, String(key)), rest, leaf));
  return fields;
}
