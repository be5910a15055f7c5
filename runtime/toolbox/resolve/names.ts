// The names that a model sees. They are made here and looked up in tables, never parsed.
import type { Scheme } from "../../core/catalog.js";

type Numbered = { version: number; major: number };

/** A `ToolEntry` is one of these. */
type NamedTool = {
  name: string;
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

function everyVersion(tool: NamedTool): Numbered[] {
  return [...(tool.tombstones ?? []), ...tool.versions].toSorted((a, b) => a.version - b.version);
}

function majorOf(tool: NamedTool, version: number): number {
  const matches = (entry: Numbered): boolean => entry.version === version;
  return (tool.versions.find(matches) ?? tool.tombstones?.find(matches))?.major ?? version;
}
