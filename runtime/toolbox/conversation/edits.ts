// Changes to a stored conversation, made on a copy that shares every unchanged part.
import { isRecord } from "../../core/json.js";
import { groupBy } from "../../core/lists.js";
import type { Change, Fields } from "../../providers/stored/index.js";

export type { Change, Edit } from "../../providers/stored/index.js";

/** `changes` all lie at or below `value`, which is `depth` keys from the root. */
export function withChanges(value: unknown, changes: Change[], depth = 0): unknown {
  const replacing = changes.find(({ at }) => at.length === depth);
  if (replacing !== undefined && "value" in replacing) return replacing.value;
  if (changes.length === 0) return value;
  const byKey = groupBy<Change, unknown>(changes, ({ at }) => at[depth]);
  /** What takes the place of a child: nothing, or the child after whatever is inserted before it. */
  const inPlaceOf = (key: unknown, child: unknown, exists = true): unknown[] => {
    const below = byKey.get(key);
    if (below === undefined) return exists ? [child] : [];
    const isHere = ({ at }: Change): boolean => at.length === depth + 1;
    const inserted = below.flatMap((each) => (isHere(each) && "insert" in each ? each.insert : []));
    if (!exists || below.some((each) => isHere(each) && "remove" in each)) return inserted;
    const others = below.filter((each) => !isHere(each) || "value" in each);
    return [...inserted, withChanges(child, others, depth + 1)];
  };
  if (Array.isArray(value)) {
    const items = value.flatMap((item, index) => inPlaceOf(index, item));
    return [...items, ...inPlaceOf(value.length, undefined, false)];
  }
  const fields = isRecord(value) ? value : {};
  const copy = copyOf(fields);
  for (const key of [...byKey.keys()].map(String)) {
    const kept = inPlaceOf(key, fields[key]);
    if (kept.length === 0) delete copy[key];
    else define(copy, key, kept[0]);
  }
  if (isRecord(fields.lc_kwargs))
    define(copy, "lc_kwargs", kwargsFor(copy, fields, fields.lc_kwargs));
  return copy;
}

/** An instance stays one of its class. */
function copyOf(fields: Fields): Fields {
  const copy: Fields = Object.create(Object.getPrototypeOf(fields));
  for (const key of Reflect.ownKeys(fields)) {
    const isEnumerable = Object.prototype.propertyIsEnumerable.call(fields, key);
    define(copy, key, Reflect.get(fields, key), isEnumerable);
  }
  return copy;
}

function define(target: Fields, key: PropertyKey, value: unknown, enumerable = true): void {
  Object.defineProperty(target, key, { value, enumerable, writable: true, configurable: true });
}

/** A live LangChain message also keeps what its constructor was given. */
function kwargsFor(copy: Fields, original: Fields, kwargs: Fields): Fields {
  return Object.fromEntries(
    Object.entries(kwargs).map(([key, given]) => {
      // A message that was made from another's fields keeps that one's too.
      if (key === "lc_kwargs" && isRecord(given)) return [key, kwargsFor(copy, original, given)];
      const field = key === "contentBlocks" ? "content" : key;
      const isChanged = Object.hasOwn(copy, field) && copy[field] !== original[field];
      return [key, isChanged && given !== undefined ? copy[field] : given];
    }),
  );
}
