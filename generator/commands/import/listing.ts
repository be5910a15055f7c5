// What MCP lists of a tool beside its contract. It holds for every version, so a change makes none.
import { isJsonObject, own, sameJson, type Json } from "../../../runtime/core/json.js";
import { quote } from "../../../runtime/core/text.js";
import type { Tool } from "../../project/model.js";

const KEYS = ["title", "annotations", "_meta"] as const;

type Key = (typeof KEYS)[number];

export type Listing = Pick<Tool, Key>;

export function changedKeys(before: Listing, after: Listing): Key[] {
  return KEYS.filter((key) => !sameJson(before[key], after[key]));
}

/** One entry for the title, and for each annotation or key of `_meta`, that differs. */
export function listingChanges(
  before: Listing,
  after: Listing,
): { path: string; message: string }[] {
  return changedKeys(before, after).flatMap((key) => {
    if (key === "title") return [describe(key, before.title, after.title)];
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
