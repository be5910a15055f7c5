import type { AnyToolbox } from "./served-tools.js";

/** Most changes of routing leave the list as it is, and a needless refresh costs prompt caches. */
export function watchList(toolbox: AnyToolbox, listener: () => unknown): () => void {
  // Every scheme lists the same versions, so any one of them tells whether the list has changed.
  const listId = (): Promise<string | undefined> =>
    toolbox.list({ format: "mcp", scheme: "major" }).then(
      ({ bundleId }) => bundleId,
      () => undefined,
    );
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
