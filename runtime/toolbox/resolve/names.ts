// The names and tags that a model sees. Names are made here and looked up in tables, never parsed.
import type { Scheme, Tag, TagKey } from "../../core/catalog.js";

type Numbered = { version: number; major: number };

/** A `ToolEntry` is one of these. */
export type NamedTool = {
  name: string;
  tagKey?: TagKey | undefined;
  unversioned?: readonly number[] | undefined;
  versions: readonly Numbered[];
  tombstones?: readonly Numbered[] | undefined;
};

export function suffixName(tool: string, version: number): string {
  return `${tool}_v${version}`;
}

/** The name under which `version` of `tool` is shown and called. */
export function wireName(scheme: Scheme, tool: NamedTool, version: number): string {
  if (scheme === "suffix") return suffixName(tool.name, version);
  if (scheme !== "major") return tool.name;
  const major = majorOf(tool, version);
  const isBare = tool.unversioned?.some((listed) => majorOf(tool, listed) === major) ?? false;
  return isBare ? tool.name : suffixName(tool.name, major);
}

/** Each name that `tool` has under `scheme`, with its versions, oldest first and pruned included. */
export function wireNames(scheme: Scheme, tool: NamedTool): Map<string, number[]> {
  const names = new Map<string, number[]>();
  for (const { version } of everyVersion(tool)) {
    const name = wireName(scheme, tool, version);
    names.set(name, [...(names.get(name) ?? []), version]);
  }
  return names;
}

/**
 * The majors that a call with no tag and no run may be in under `stable`, oldest first: those that
 * hold an `unversioned` version, or else the first. Pruned ones count.
 */
export function untaggedMajors(tool: NamedTool): number[] {
  const majors = tool.unversioned?.length
    ? tool.unversioned.map((version) => majorOf(tool, version))
    : everyVersion(tool)
        .slice(0, 1)
        .map(({ major }) => major);
  return [...new Set(majors)].toSorted((a, b) => a - b);
}

/**
 * The tag with which `version` of `tool` is listed. Under `stable`, the majors up to the last of
 * `untaggedMajors` have none.
 */
export function listedTag(scheme: Scheme, tool: NamedTool, version: number): Tag | undefined {
  if (scheme === "tagged") return { key: "schema_version", value: version };
  if (scheme !== "stable") return undefined;
  const major = majorOf(tool, version);
  const isUntagged = untaggedMajors(tool).some((untagged) => major <= untagged);
  return isUntagged ? undefined : { key: tagKeyOf(tool), value: major };
}

export function tagKeyOf(tool: NamedTool): TagKey {
  return tool.tagKey ?? "schema_version";
}

/** Oldest first, pruned ones included. */
export function everyVersion(tool: NamedTool): Numbered[] {
  return [...(tool.tombstones ?? []), ...tool.versions].toSorted((a, b) => a.version - b.version);
}

function majorOf(tool: NamedTool, version: number): number {
  const matches = (entry: Numbered): boolean => entry.version === version;
  return (tool.versions.find(matches) ?? tool.tombstones?.find(matches))?.major ?? version;
}
