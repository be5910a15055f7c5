// Where a conversation names a tool outside a call: in a reference, or in a request's list of tools.
import type { LinkedVersion } from "../../call/index.js";
import { TAG_KEYS } from "../../core/catalog.js";
import { isRecord } from "../../core/json.js";
import { listedTag } from "../resolve/names.js";
import type { Edit } from "./edits.js";
import type { Found, Place } from "./find.js";
import type { Definition } from "./look-alikes.js";
import type { CallReader } from "./reader.js";

export type LeftName = { at: Place; name: string; message: string };

const OLD_DEFINITION =
  "The request lists this tool in another version than its calls are rewritten to. Replace its tools with a run's.";
const OLD_REFERENCE = "It refers to a tool that the request still lists in its older version.";

/** References follow their tools. A request's own list is not rewritten, so references to it stay. */
export function followNames(
  found: readonly Found[],
  reader: CallReader,
): { edits: Edit[]; left: LeftName[] } {
  const edits: Edit[] = [];
  const left = found
    .filter((item) => item.kind === "definition")
    .filter((definition) => isOutdated(definition, reader))
    .map(({ at, name }) => ({ at, name, message: OLD_DEFINITION }));
  const listed = new Set(left.map(({ name }) => name));
  for (const { at, name } of found.filter((item) => item.kind === "reference")) {
    const target = reader.destinationOf(name);
    const value = target && reader.nameFor(name, target);
    if (value === undefined || value === name) continue;
    if (listed.has(name)) left.push({ at, name, message: OLD_REFERENCE });
    else edits.push({ at, value });
  }
  return { edits, left };
}

function isOutdated({ name, schema }: Definition, reader: CallReader): boolean {
  const target = reader.destinationOf(name);
  if (target === undefined) return false;
  if (reader.nameFor(name, target) !== name) return true;
  if (reader.scheme === "suffix") return false;
  const pin = reader.pinOf(name);
  return (pin !== undefined && pin.major !== target.major) || !hasFieldsOf(schema, target, reader);
}

function hasFieldsOf(
  { properties }: Definition["schema"],
  { prepared, entry, version }: LinkedVersion,
  { scheme }: CallReader,
): boolean {
  const listed = isRecord(properties) ? properties : {};
  const tag = listedTag(scheme, entry, version);
  if (tag !== undefined) {
    const field = listed[tag.key];
    if (!isRecord(field)) return false;
    const stated: unknown = field.const ?? (Array.isArray(field.enum) ? field.enum[0] : tag.value);
    if (String(stated) !== String(tag.value)) return false;
  }
  const { names } = prepared.shape;
  const isKnown = (key: string): boolean => names.has(key) || TAG_KEYS.some((each) => each === key);
  return names.size === 0 || Object.keys(listed).every(isKnown);
}
