// What MCP lists of a tool beside its contract. It holds for every version, so a change makes none.
import { isJsonObject, own, sameJson, type Json } from "../../../runtime/core/json.js";
import { METADATA_KEYS, type ToolMetadata } from "../../../runtime/core/metadata.js";
import { quote } from "../../../runtime/core/text.js";

export type Listing = ToolMetadata;

export function changedKeys(before: Listing, after: Listing): (keyof Listing)[] {
  return METADATA_KEYS.filter((key) => !sameJson(before[key], after[key]));
}

/** One entry for the title, the icons, and each key of the other metadata, that differs. */
export function listingChanges(
  before: Listing,
  after: Listing,
): { path: string; message: string }[] {
  return changedKeys(before, after).flatMap((key) => {
    if (key === "title" || key === "icons") return [describe(key, before[key], after[key])];
    const [was, is] = [before[key], after[key]];
    const names = [
      ...new Set([was, is].flatMap((one) => (isJsonObject(one) ? Object.keys(one) : []))),
    ];
    return names
      .filter((name) => !sameJson(own(was, name), own(is, name)))
      .map((name) => describe(`${key}.${name}`, own(was, name), own(is, name)));
  });
}

function describe(
  path: string,
  was: Json | undefined,
  is: Json | undefined,
): { path: string; message: string } {
  const show = (value: Json | undefined): string =>
    value === undefined ? "not set" : quote(value);
  return { path, message: `${quote(path)} was ${show(was)}, and is now ${show(is)}.` };
}
