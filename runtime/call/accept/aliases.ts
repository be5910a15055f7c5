import type { Rename } from "../../core/catalog.js";
import { cloneJson } from "../../core/json-copy.js";
import { isJsonObject, own, sameJson, setOwn, type Json } from "../../core/json.js";
import { placesOf, readMoves, valueAt, type Path } from "../../core/path.js";
import { nameOf, showPath } from "../../core/text.js";
import type { CallWarning } from "../result.js";

/** An older name that is accepted for `name`, in the objects at `parent`. */
export type Alias = { parent: Path; older: string; name: string };

/** Both names were sent, with different values. */
export class AliasClash {
  constructor(
    readonly older: Path,
    readonly newer: Path,
  ) {}
}

/** Outermost first, since an inner alias is addressed through its parent's new name. */
export function readAliases(renames: Rename[]): Alias[] {
  return readMoves(renames)
    .map(({ from, to }) => ({
      parent: to.slice(0, -1),
      older: String(from.at(-1)),
      name: String(to.at(-1)),
    }))
    .sort((a, b) => a.parent.length - b.parent.length);
}

/** `value` under the new names only; a copy if anything changed. */
export function resolveAliases(
  aliases: Alias[],
  value: Json,
  warnings: CallWarning[],
  nullIsAbsent: boolean,
): Json | AliasClash {
  let resolved = value;
  for (const { parent, older, name } of aliases) {
    if (parent.length === 0 && valueAt(resolved, [older]) === undefined) continue;
    const places = [...placesOf(resolved, [...parent, older])];
    const [first] = places;
    if (first === undefined) continue;
    if (resolved === value) resolved = cloneJson(value);
    for (const place of places) {
      const holder = valueAt(resolved, place.slice(0, -1));
      if (!isJsonObject(holder)) continue;
      const sent = [own(holder, older), own(holder, name)].filter((each) => each !== undefined);
      const [kept = null, other] = nullIsAbsent ? sent.filter((each) => each !== null) : sent;
      if (other !== undefined && !sameJson(kept, other)) {
        return new AliasClash(place, place.with(-1, name));
      }
      delete holder[older];
      setOwn(holder, name, kept);
    }
    warnings.push({
      code: "alias_used",
      path: showPath(first),
      message: `${nameOf(first)} is now called ${nameOf([name])}. Use that name.`,
    });
  }
  return resolved;
}
