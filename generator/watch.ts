import { resolve, sep } from "node:path";
import { watch } from "chokidar";
import { generate, type Generation } from "./generate.js";
import { CONFIG_FILE, loadConfig } from "./load/config.js";
import { PlanCache } from "./plan-cache.js";

/** Editors save in several steps. */
const SETTLE_MS = 25;

/**
 * Runs gen now and after each change to the definitions or to what they import, one run at a time.
 * `onRun` is handed each run to await, so it also sees those that fail.
 */
export async function watchProject(
  root: string,
  onRun: (run: () => Promise<Generation>) => Promise<void>,
): Promise<void> {
  const cache = new PlanCache();
  const watched = new Set<string>();
  let queue = Promise.resolve();
  let waiting = false;

  function schedule(): void {
    if (waiting) return;
    waiting = true;
    queue = queue.then(async () => {
      await new Promise((settled) => setTimeout(settled, SETTLE_MS));
      waiting = false;
      await onRun(run);
    });
  }

  async function run(): Promise<Generation> {
    await include([loadConfig(root).definitions]);
    return generate(root, { cache, onSources: include });
  }

  /** Resolves once changes are seen, so that none is lost between a run's report and the next edit. */
  async function include(files: string[]): Promise<void> {
    const isWatched = (path: string): boolean =>
      [...watched].some((known) => `${path}${sep}`.startsWith(known + sep));
    const added = files.map((file) => resolve(root, file)).filter((path) => !isWatched(path));
    if (added.length === 0) return;
    for (const path of added) watched.add(path);
    const watcher = watch(added, { ignoreInitial: true, ignored: /\.tmp$/ }).on("all", schedule);
    await new Promise<void>((ready) => watcher.once("ready", ready));
  }

  // The root is watched for the config, since that file may not exist yet.
  watch(root, { depth: 0, ignoreInitial: true }).on("all", (_event, path) => {
    if (path === resolve(root, CONFIG_FILE)) schedule();
  });
  schedule();
  await queue;
}
