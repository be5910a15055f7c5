import type { FleetProject } from "../../runtime/fleet/project.js";
import { redisStore } from "../../runtime/integrations/redis.js";
import { sqliteStore } from "../../runtime/integrations/sqlite.js";
import type { Store } from "../../runtime/store/store.js";
import { ToolpinError } from "../../runtime/toolpin-error.js";
import { loadProject } from "../load/project.js";
import type { Project } from "../model.js";
import { ProblemsError } from "../problem.js";

/** Opens a `--store` for the length of `work`. Only with `create` is a missing file made. */
export async function withStore<T>(
  address: string | undefined,
  { create }: { create: boolean },
  work: (store: Store) => Promise<T>,
): Promise<T> {
  const store = storeAt(address?.trim() ?? "", create);
  try {
    return await work(store);
  } finally {
    await store.close();
  }
}

function storeAt(address: string, create: boolean): Store {
  if (/^rediss?:/i.test(address)) return redisStore(address);
  // Anything like a URL may hold a password, so it is never shown, nor taken for a file's name.
  if (address !== "" && !/:\/\/|:[^/\\]*@/.test(address)) return sqliteStore(address, { create });
  throw new ToolpinError(
    "invalid_options",
    "Name the store with --store or TOOLPIN_STORE: the path of a SQLite file, or a redis:// or rediss:// URL.",
  );
}

export function fleetProject({ tools, agents, routing }: Project): FleetProject {
  return {
    agents,
    routing,
    tools: tools.map(({ name, unversioned, replacedBy, tombstones, versions }) => ({
      name,
      unversioned,
      replacedBy,
      tombstones,
      versions: versions.map(({ number }) => ({ version: number })),
    })),
  };
}

/** Refuses a project with problems: a pin or a tool that failed to load would go unseen. */
export async function loadFleetProject(root: string): Promise<FleetProject> {
  const { project, problems } = await loadProject(root);
  const serious = problems.filter(({ code }) => code !== "published-edited");
  if (serious.length > 0) throw new ProblemsError(serious);
  return fleetProject(project);
}
