import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { ToolpinError } from "../../../runtime/core/toolpin-error.js";
import {
  effectiveTable,
  readLiveRouting,
  readReports,
  routed,
  tableOf,
  type FleetProject,
} from "../../../runtime/operations/fleet/index.js";
import {
  effectiveRow,
  isServed,
  mergeRouting,
  parseRouting,
  type RoutedTool,
  type RoutingTable,
} from "../../../runtime/routing/index.js";
import { requireOwnStore, type Store } from "../../../runtime/store/index.js";
import { loadProject } from "../../load/project.js";
import type { Project } from "../../project/model.js";
import { stopOn } from "../../support/problem.js";

/** Opens a `--store` for the length of `work`. With `create` a missing file is made, but no folder. */
export async function withStore<T>(
  address: string | undefined,
  { create }: { create: boolean },
  work: (store: Store) => Promise<T>,
): Promise<T> {
  const store = await storeAt(address?.trim() ?? "", create);
  try {
    return await work(store);
  } finally {
    await store.close();
  }
}

async function storeAt(address: string, create: boolean): Promise<Store> {
  if (/^rediss?:/i.test(address)) {
    const { redisStore } = await import("../../../runtime/integrations/redis.js").catch(
      lacks("redis"),
    );
    return redisStore(address);
  }
  // Anything like a URL may hold a password, so it is never shown, nor taken for a file's name.
  // Nor is host:port, or `route --create` would make a file of that name and kill nothing.
  if (address !== "" && !/:\/\/|:[^/\\]*@|:\d+(\/\d*)?(\?|$)/.test(address)) {
    const { sqliteStore } = await import("../../../runtime/integrations/sqlite.js").catch(
      lacks("libsql"),
    );
    return sqliteStore(address, { create: create && existsSync(dirname(address)) });
  }
  throw new ToolpinError(
    "invalid_options",
    "Name the store with --store or TOOLPIN_STORE: the path of a SQLite file, or a redis:// or rediss:// URL.",
  );
}

function lacks(peer: string): (cause: unknown) => never {
  return (cause) => {
    const message = `This store needs the package "${peer}", which could not be loaded. Run npm install ${peer}.`;
    throw new ToolpinError("store_unavailable", message, { cause });
  };
}

export function fleetProject(project: Project): FleetProject {
  const tools = project.tools.map((tool) => ({
    ...tool,
    versions: tool.versions.map(({ number, hash }) => ({ version: number, compiled: { hash } })),
  }));
  return { ...project, project: project.config.project, tools };
}

/** Refuses a project with problems: a pin or a tool that failed to load would go unseen. */
export async function loadFleetProject(root: string): Promise<FleetProject> {
  const { project, problems } = await loadProject(root);
  stopOn(problems.filter(({ code }) => code !== "published-edited"));
  if (project.tools.length > 0) return fleetProject(project);
  const message = `There is no tool in ${join(root, project.config.definitions)}. Run this in the project's folder.`;
  throw new ToolpinError("invalid_options", message);
}

/**
 * The committed table under the overrides of a `--store`, if one is given. See `effectiveRow`. A
 * version that any running process still serves has the status that it has there.
 */
export async function readLiveTable(project: Project, address?: string): Promise<RoutingTable> {
  if (address === undefined) return effectiveTable(project.routing, {});
  return withStore(address, { create: false }, async (store) => {
    await requireOwnStore(store, fleetProject(project));
    const { table: overrides } = await readLiveRouting(store);
    const shared = effectiveTable(project.routing, overrides);
    const stored = parseRouting(overrides).table;
    const { processes } = await readReports(store);
    const own = processes.flatMap((group) => {
      const table = tableOf(group, stored);
      return group.tools.flatMap((tool) => servedOnlyBy(table, shared, routed(tool)));
    });
    return mergeRouting(shared, ...own);
  });
}

function servedOnlyBy(table: RoutingTable, other: RoutingTable, tool: RoutedTool): RoutingTable[] {
  return tool.versions.flatMap((version): RoutingTable[] => {
    const { status } = effectiveRow(table, tool, version, Date.now());
    if (!isServed(status) || isServed(effectiveRow(other, tool, version, Date.now()).status))
      return [];
    return [{ [tool.name]: { [version]: { status, sunset_at: null } } }];
  });
}
