import { MAX_SCHEMA_DEPTH } from "../sources/non-json.js";

/**
 * Text that is equal for two values only if they hold the same data. Unlike JSON, it shows
 * `undefined`, TypeBox's symbols and which objects are one and the same. There is none for a value
 * with code or hidden state in it, such as a Zod schema.
 */
export function valueKey(root: unknown): string | undefined {
  const seen = new Map<object, number>();
  let text = "";

  function add(value: unknown, depth: number): boolean {
    if (typeof value === "string") text += JSON.stringify(value);
    else if (typeof value === "object" && value !== null) return addObject(value, depth);
    else if (typeof value === "symbol") {
      const name = Symbol.keyFor(value);
      if (name === undefined) return false;
      text += `@${JSON.stringify(name)}`;
    } else if (typeof value === "function" || typeof value === "bigint") return false;
    else text += Object.is(value, -0) ? "-0," : `${JSON.stringify(value)},`;
    return typeof value !== "number" || Number.isFinite(value);
  }

  function addObject(value: object, depth: number): boolean {
    if (seen.has(value)) {
      text += `#${seen.get(value)},`;
      return true;
    }
    seen.set(value, seen.size);
    const isList = Array.isArray(value);
    const isPlain = Object.getPrototypeOf(value) === (isList ? Array : Object).prototype;
    if (!isPlain || depth > MAX_SCHEMA_DEPTH) return false;
    text += isList ? `[${value.length},` : "{";
    for (const key of Reflect.ownKeys(value)) {
      if (isList && key === "length") continue;
      const field = Object.getOwnPropertyDescriptor(value, key);
      if (field?.enumerable !== true || !("value" in field)) return false;
      if (!add(key, depth) || !add(field.value, depth + 1)) return false;
    }
    text += "}";
    return true;
  }

  return add(root, 0) ? text : undefined;
}
