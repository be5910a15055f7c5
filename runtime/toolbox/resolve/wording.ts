// How a message names a version. A caller under `stable` knows a tool's name and its tag, and no more.
import { labelOf, linksBetween, type CallFailure } from "../../call/index.js";
import { quote } from "../../core/text.js";
import type { Directory } from "./directory.js";
import { listedTag, tagKeyOf, untaggedMajors } from "./names.js";
import type { Route, ToolRoutes } from "./routes.js";

/** What a call sends to say that it is in `route`: `schema_version 2`. */
export function statement({ scheme }: Directory, { owner, version, major }: Route): string {
  return scheme === "stable" ? `${tagKeyOf(owner.entry)} ${major}` : `schema_version ${version}`;
}

/** How to reach `route` through `directory`: `"search_v2"`, or `"search" with schema_version 2`. */
export function spelling(directory: Directory, route: Route): string {
  const name = quote(directory.nameOf(route));
  return mustState(directory, route) ? `${name} with ${statement(directory, route)}` : name;
}

function mustState({ scheme, pins }: Directory, { owner, version, major }: Route): boolean {
  if (scheme !== "stable") return scheme === "tagged" || (scheme === "plain" && pins === undefined);
  if (pins === undefined) return !untaggedMajors(owner.entry).includes(major);
  return listedTag(scheme, owner.entry, version) !== undefined;
}

/** A hint that sends the caller to `route`. To change the tag alone could change what a value means. */
export function callTo(directory: Directory, route: Route): string {
  const call = `Call ${spelling(directory, route)}`;
  if (directory.scheme !== "stable") return `${call}, with the arguments of v${route.version}.`;
  return `${call}, and check each argument against the schema that is listed for it: names and meanings may differ.`;
}

/** `route` as the subject of a sentence. */
export function labelFor(directory: Directory, route: Route): string {
  if (directory.scheme !== "stable") return labelOf(route.id);
  const { entry, name, versions } = route.owner;
  if (listedTag("stable", entry, route.version))
    return `${name} with ${statement(directory, route)}`;
  const later = listedTag("stable", entry, versions.at(-1) ?? route.version);
  return later ? `${name} with no ${later.key}` : name;
}

/** A failure's `supported_versions`: under `stable` the majors, since those are what a tag can name. */
export function supportedFor({ scheme }: Directory, tool: ToolRoutes, pin?: Route): number[] {
  const served = (pin ? [pin] : [...tool.routes.values()]).filter(({ serving }) => serving);
  return [...new Set(served.map(({ version, major }) => (scheme === "stable" ? major : version)))];
}

/**
 * A failure from a later stage of a call, which names versions such as `search v4`, for its caller.
 * Under `stable` a model would take that number for a tag.
 */
export function inCallersTerms(directory: Directory, failure: CallFailure): CallFailure {
  const { tool = "", schema_version = 0, error, message, details } = failure;
  if (directory.scheme !== "stable" || error === "tool_error") return failure;
  const from = directory.find(tool)?.tool.routes.get(schema_version)?.linked;
  if (from === undefined) return failure;
  // Newest first, so that `search v1` is not found in `search v12`.
  const versions = [from, ...linksBetween(from).map(({ to }) => to)].toReversed();
  const plain = (text: string): string =>
    versions.reduce((rest, version) => rest.split(labelOf(version)).join(version.tool), text);
  return {
    ...failure,
    message: plain(message),
    ...(details && { details: details.map((each) => ({ ...each, message: plain(each.message) })) }),
  };
}
