// Tells an argument that states a call's version from a tool's own field of the same name.
import {
  DEFAULT_LIMITS,
  Failed,
  readArguments,
  type Limits,
  type LinkedVersion,
} from "../../call/index.js";
import { TAG_KEYS, type Scheme, type TagKey } from "../../core/catalog.js";
import { isJsonObject, own, type Json, type JsonObject } from "../../core/json.js";
import { exceedsBytes } from "../../core/limits.js";
import { possibleParts } from "../../schema/view/index.js";
import type { Address, Directory } from "./directory.js";
import { listedTag, tagKeyOf } from "./names.js";
import type { Route, ToolRoutes } from "./routes.js";

/** Headers, and some models, give a version as text. `null` is no version. */
export function versionIn(stated: unknown): unknown {
  if (typeof stated === "string" && /^\s*\d{1,9}\s*$/.test(stated)) return Number(stated);
  return stated ?? undefined;
}

/** Under the schemes other than `stable`, whether the `schema_version` argument `sent` is a tag. */
export function isTagged(
  { scheme, pins }: Directory,
  { tool, implied }: Address,
  sent: Json | undefined,
  likely: Route | undefined,
): boolean {
  if (sent === undefined) return false;
  if (scheme === "tagged" && pins !== undefined) return true;
  const named = scheme === "tagged" ? routeNamedBy(tool, sent) : undefined;
  // Once a later version has renamed the field, that version can be tagged.
  const possible = named ? [named, ...(likely ? [likely] : implied)] : [...tool.routes.values()];
  return !possible.some((route) => declares(route, "schema_version"));
}

/** A call's tag, if it has one, and its arguments without it. */
export type Tagged = { tag: unknown; args: Json };

/** The start of a text whose first field is the tag, up to the quote that opens its second. */
const LEADING_TAG = /^\{[ \n]*"schema_version": ?([1-9]\d{0,8}),[ \n]*(?=")/;

/**
 * A tag is listed first, so models write it first, and to cut it from the text is much quicker than to
 * copy the parsed arguments without it. Gives what `readArguments` and `takeTag` would, or undefined
 * to leave the call to them: they word every refusal, and compare a tag that is stated twice.
 */
export function readWithLeadingTag(
  { tool, undo }: Address,
  text: unknown,
  limits: Limits = DEFAULT_LIMITS,
): Tagged | undefined {
  if (typeof text !== "string" || undo !== undefined) return undefined;
  const match = LEADING_TAG.exec(text);
  if (match === null || exceedsBytes(text, limits.maxBytes)) return undefined;
  if (!stableTagKeys(tool).includes("schema_version")) return undefined;
  const args = readArguments(`{${text.slice(match[0].length)}`, limits);
  if (args instanceof Failed || !isJsonObject(args) || hasTagKey(args)) return undefined;
  return { tag: Number(match[1]), args };
}

function hasTagKey(args: JsonObject): boolean {
  return args.schema_version !== undefined || args.toolpin_version !== undefined;
}

/** Under `stable`, the tag and the arguments without it. Undefined if they hold none. */
export function takeTag(
  { tool, implied, formerTags }: Address,
  sent: Json,
): Tagged | "disagree" | undefined {
  if (!isJsonObject(sent) || !hasTagKey(sent)) return undefined;
  let [args, tag]: [JsonObject, unknown] = [sent, undefined];
  for (const key of stableTagKeys(tool)) {
    if (args[key] === undefined) continue;
    const { [key]: value, ...rest } = args;
    const stated = versionIn(value);
    if (tag !== undefined && stated !== undefined && stated !== tag) return "disagree";
    [args, tag] = [rest, tag ?? stated];
  }
  // The tagged scheme had one key, which a tool that has the field in some version does not use now.
  const named = formerTags && tag === undefined && routeNamedBy(tool, args.schema_version);
  if (named && ![named, ...implied].some((route) => declares(route, "schema_version"))) {
    const { schema_version: _tag, ...rest } = args;
    return { tag: named.version, args: rest };
  }
  return { tag, args };
}

/**
 * Approved arguments without the tag, which an edit of the model's own call in `sentIn` still holds.
 * Undefined if that tag is not `approvedIn`'s, since they were then written for another version.
 */
export function withoutTag(
  scheme: Scheme,
  { owner }: Route,
  approvedIn: LinkedVersion,
  approved: Json,
): Json | undefined {
  if (!isJsonObject(approved)) return approved;
  const route = approvedIn.tool === owner.name ? owner.routes.get(approvedIn.version) : undefined;
  const expected = scheme === "stable" ? route?.major : route?.version;
  let args = approved;
  for (const key of tagKeysUnder(scheme, owner)) {
    if (args[key] === undefined || hasField(approvedIn, key)) continue;
    const { [key]: value, ...rest } = args;
    if ((versionIn(value) ?? expected) !== expected) return undefined;
    args = rest;
  }
  return args;
}

function tagKeysUnder(scheme: Scheme, tool: ToolRoutes): TagKey[] {
  if (scheme === "stable") return stableTagKeys(tool);
  if (scheme !== "tagged") return [];
  const isField = [...tool.routes.values()].some((route) => declares(route, "schema_version"));
  return isField ? [] : ["schema_version"];
}

function routeNamedBy(tool: ToolRoutes, sent: Json | undefined): Route | undefined {
  const version = versionIn(sent);
  return typeof version === "number" ? tool.routes.get(version) : undefined;
}

/**
 * Both keys count unless the tool has such a field. A deploy that was rolled back to before the
 * first break cannot know which key that break chose, and an open object would ignore either.
 */
function stableTagKeys(tool: ToolRoutes): TagKey[] {
  return (tool.tagKeys ??= findTagKeys(tool));
}

function findTagKeys(tool: ToolRoutes): TagKey[] {
  const { entry } = tool;
  const routes = [...tool.routes.values()];
  const untagged = routes.filter(({ version }) => !listedTag("stable", entry, version));
  return TAG_KEYS.filter((key) => {
    // The version that had the field may be pruned, and its callers still send it.
    if (key === "schema_version" && entry.tagKey === "toolpin_version") return false;
    const isListed = key === tagKeyOf(entry) && untagged.length < routes.length;
    return !(isListed ? untagged : routes).some((route) => declares(route, key));
  });
}

const declaredKeys = new WeakMap<Route, TagKey[]>();

/** Whether `key` is one of the version's own arguments, and so cannot be a tag. */
function declares(route: Route, key: TagKey): boolean {
  const { linked } = route;
  const keys =
    declaredKeys.get(route) ?? TAG_KEYS.filter((each) => linked && hasField(linked, each));
  declaredKeys.set(route, keys);
  return keys.includes(key);
}

function hasField(version: LinkedVersion, key: TagKey): boolean {
  if (!version.compiled.contract.includes(key)) return false;
  if (version.contract.aliases?.some(({ from }) => from === key)) return true;
  return possibleParts(version.input, version.input).some(
    (part) => own(part.properties, key) !== undefined || part.required?.includes(key),
  );
}
