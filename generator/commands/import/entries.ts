// Finding the tools in a document, whichever provider's wrapping is around them.
import { isRecord, own } from "../../../runtime/core/json.js";
import { ENVELOPES, GROUPS, INPUT_KEYS, LISTS, MARKERS, WRAPPERS } from "./spellings.js";

export type Location = (string | number)[];

export type Entry = { at: Location } & (
  | { kind: "function"; fields: Record<string, unknown>; listKey: string; isWrapped: boolean }
  | { kind: "built-in"; label: string }
  | { kind: "unknown" }
);

/** Every entry of the document's tool list, or `undefined` if it holds none. */
export function findEntries(document: unknown): Entry[] | undefined {
  const listed = isRecord(document) ? listsIn(document, []) : undefined;
  if (listed !== undefined) return listed;
  const entries = Array.isArray(document) ? entriesOf(document, []) : entryAt(document, []);
  // With no key to say "tools", only a tool tells a list from any other JSON, such as package.json.
  return entries.length === 0 || entries.some(isPlainlyTool) ? entries : undefined;
}

function isPlainlyTool(entry: Entry): boolean {
  if (entry.kind !== "function") return false;
  const { fields, at } = entry;
  const wrapped = at.some((key) => typeof key === "string");
  return wrapped || fields.type === "function" || hasInput(fields);
}

function hasInput(fields: Record<string, unknown>): boolean {
  return INPUT_KEYS.some((key) => fields[key] !== undefined);
}

function listsIn(holder: Record<string, unknown>, at: Location): Entry[] | undefined {
  const found = Object.entries(holder).flatMap(([key, value]) => {
    if (LISTS.includes(key) && Array.isArray(value)) return [entriesOf(value, [...at, key])];
    // One object may stand in place of a list of one.
    const opens = isRecord(value) && (key === "tools" || ENVELOPES.includes(key));
    const inner = opens ? listsIn(value, [...at, key]) : undefined;
    return inner === undefined ? [] : [inner];
  });
  return found.length === 0 ? undefined : found.flat();
}

function entriesOf(list: unknown[], at: Location): Entry[] {
  return list.flatMap((item, index) => entryAt(item, [...at, index]));
}

function entryAt(item: unknown, at: Location): Entry[] {
  if (!isRecord(item)) return [{ kind: "unknown", at }];
  const listKey = String(at.at(-2));
  const unwrapped: Entry = { kind: "function", fields: item, listKey, isWrapped: false, at };
  if (hasInput(item)) return [unwrapped];
  for (const key of WRAPPERS) {
    const fields = item[key];
    if (isRecord(fields))
      return [{ kind: "function", fields, listKey, isWrapped: true, at: [...at, key] }];
  }
  if (typeof item.type === "string" && item.type !== "function") {
    const members = GROUPS.includes(item.type) ? listsIn(item, at) : undefined;
    const label = typeof item.name === "string" ? item.name : item.type;
    return members ?? [{ kind: "built-in", label, at }];
  }
  if (item.name !== undefined || item.type === "function") {
    return [unwrapped];
  }
  return keyedEntries(item, at);
}

/** Some providers name the kind of an entry by its key: `{ googleSearch: {} }`. */
function keyedEntries(item: Record<string, unknown>, at: Location): Entry[] {
  const listed = listsIn(item, at);
  const builtIn = Object.keys(item).filter((key) => {
    const settings = own(item, key);
    return isRecord(settings) && !hasInput(settings) && !ENVELOPES.includes(key);
  });
  if (listed === undefined && (builtIn.length === 0 || builtIn.length < Object.keys(item).length)) {
    return [{ kind: "unknown", at }];
  }
  const skipped = builtIn.filter((key) => !MARKERS.includes(key));
  return [...(listed ?? []), ...skipped.map((label): Entry => ({ kind: "built-in", label, at }))];
}
