import type { Catalog, VersionId } from "../../core/catalog.js";
import type { RoutedTool } from "../../routing/resolve.js";

export type FleetTool = {
  name: string;
  unversioned?: number[] | undefined;
  replacedBy?: VersionId | undefined;
  removed?: string | undefined;
  tombstones?: { version: number }[] | undefined;
  versions: {
    version: number;
    major?: number;
    compiled?: { hash: string };
    next?: { branches?: VersionId[] | undefined };
  }[];
};

/** The part of a project that status and sunset need. A catalog is one. */
export type FleetProject = Pick<Catalog, "project" | "agents" | "routing"> & { tools: FleetTool[] };

export function routed({ name, versions, replacedBy, removed }: FleetTool): RoutedTool {
  return { name, versions: versions.map(({ version }) => version), replacedBy, removed };
}

export function label({ tool, version }: VersionId): string {
  return `${tool}@${version}`;
}
