import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import type { VersionId } from "../../../runtime/core/catalog.js";
import { ToolpinError } from "../../../runtime/core/toolpin-error.js";
import {
  effectiveTable,
  readLiveRouting,
  readReports,
  rowIn,
  tableOf,
  type FleetProject,
  type View,
} from "../../../runtime/operations/fleet/index.js";
import { isServed, parseRouting, type Status } from "../../../runtime/routing/index.js";
import { requireOwnStore, type Store } from "../../../runtime/store/index.js";
import { loadProject } from "../../load/project.js";
import type { Project } from "../../project/model.js";
import { stepsOf } from "../../project/steps.js";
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
  const tools = project.tools.map((tool) => {
    const steps = stepsOf(project, tool);
    const versions = tool.versions.map(({ number, hash }, index) => ({
      version: number,
      compiled: { hash },
      next: { branches: steps[index]?.splitsInto },
    }));
    return { ...tool, versions };
  });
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
 * A version's status in the committed table, under the overrides of a `--store` if one is given. A
 * version that any running process still serves has the status that it has there.
 */
export async function readLiveStatus(
  project: Project,
  address?: string,
): Promise<(id: VersionId) => Status | undefined> {
  const fleet = fleetProject(project);
  const views: View[] =
    address === undefined
      ? [{ tools: fleet.tools, table: effectiveTable(project.routing, {}) }]
      : await withStore(address, { create: false }, (store) => viewsIn(store, fleet));
  return (id) => {
    const statuses = views.flatMap((view) => rowIn(view, id, Date.now())?.status ?? []);
    return statuses.find(isServed) ?? statuses[0];
  };
}

/** The checkout's own, and then each running process's. */
async function viewsIn(store: Store, project: FleetProject): Promise<View[]> {
  await requireOwnStore(store, project);
  const { table: overrides } = await readLiveRouting(store);
  const stored = parseRouting(overrides).table;
  const { processes } = await readReports(store);
  return [
    { tools: project.tools, table: effectiveTable(project.routing, overrides) },
    ...processes.map((group) => ({ tools: group.tools, table: tableOf(group, stored) })),
  ];
}
