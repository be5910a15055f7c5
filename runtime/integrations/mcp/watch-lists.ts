import type { ProjectTypes } from "../../core/catalog.js";
import type { Toolbox } from "../../toolbox/types.js";

export type AnyToolbox = Toolbox<ProjectTypes, unknown>;

/** Calls `listener` when routing changes the list of one of `agents`. Returns the function that stops. */
export function watchLists(
  toolbox: AnyToolbox,
  agents: readonly (string | undefined)[],
  listener: () => unknown,
): () => void {
  // Most changes of routing leave the list as it is, and a needless refresh costs prompt caches.
  // Every scheme lists the same versions, so any one of them tells whether the list has changed.
  const idOf = (agent: string | undefined): Promise<string> =>
    toolbox.list({ format: "mcp", scheme: "major", agent }).then(
      ({ bundleId }) => bundleId,
      () => "no list",
    );
  const listId = async (): Promise<string> => (await Promise.all(agents.map(idOf))).join();
  let latest = listId();
  let isWatching = true;
  const unsubscribe = toolbox.onRoutingChange(async () => {
    const [before, now] = await Promise.all([latest, (latest = listId())]);
    if (isWatching && before !== now) await listener();
  });
  return () => {
    isWatching = false;
    unsubscribe();
  };
}
