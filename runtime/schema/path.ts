/** Stands for every item of an array, or every value of a map. Written `[]`. */
export const EACH: unique symbol = Symbol("each");

/** A place in a value: a field name, an index, or `EACH`. The root is the empty path. */
export type Path = readonly (string | number | typeof EACH)[];

const SEGMENT = /\[\]|\[(\d+)\]|\[("(?:[^"\\]|\\.)*")\]|(?:^|(?<!^)\.)([^.[\]]+)/gy;

/** Reads `filter.tags[].name`; a name with dots or brackets is written `["a.b"]`. */
export function parsePath(text: string): Path | undefined {
  const matches = [...text.matchAll(SEGMENT)];
  if (matches.map(([whole]) => whole).join("") !== text) return undefined;
  try {
    return matches.map(([, index, quoted, name]) => {
      if (quoted !== undefined) return String(JSON.parse(quoted));
      return index === undefined ? (name ?? EACH) : Number(index);
    });
  } catch {
    return undefined;
  }
}

export function formatPath(path: Path): string {
  return path
    .map((segment, position) => {
      if (segment === EACH) return "[]";
      if (typeof segment === "number") return `[${segment}]`;
      if (!/^[^.[\]]+$/.test(segment)) return `[${JSON.stringify(segment)}]`;
      return position === 0 ? segment : `.${segment}`;
    })
    .join("");
}

export function startsWith(path: Path, prefix: Path): boolean {
  return prefix.length <= path.length && prefix.every((segment, index) => segment === path[index]);
}

export function samePath(a: Path, b: Path): boolean {
  return a.length === b.length && startsWith(a, b);
}
