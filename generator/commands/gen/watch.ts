import { dirname, join, resolve, sep } from "node:path";
import { watch, type FSWatcher } from "chokidar";
import { CONFIG_FILE, loadConfig } from "../../load/config.js";
import { ModuleCache } from "../../load/module-cache.js";
import { ToolCache } from "../../load/tool-cache.js";
import { PlanCache } from "../../plan/cache.js";
import { generate, type Generation } from "./generate.js";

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
  const caches = { cache: new PlanCache(), modules: new ModuleCache(), tools: new ToolCache() };
  const watched: string[] = [];
  let watcher: FSWatcher | undefined;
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
    return generate(root, { ...caches, onSources: include });
  }

  /** Resolves once changes are seen, so that none is lost between a run's report and the next edit. */
  async function include(files: string[]): Promise<void> {
    const added = files
      .map((file) => resolve(root, file))
      .filter((path) => !watched.some((known) => isWithin(path, known)));
    if (added.length === 0) return;
    watched.push(...added);
    const previous = watcher;
    const next = watchFromAbove(root, [...watched]).on("all", schedule);
    await new Promise<void>((ready) => next.once("ready", ready));
    watcher = next;
    await previous?.close();
  }

  await include([CONFIG_FILE]);
  schedule();
  await queue;
}

/** A watch on a path itself ends when a checkout removes it, and cannot start before it exists. */
function watchFromAbove(root: string, paths: string[]): FSWatcher {
  const tops = paths.map((path) => {
    let top = dirname(path);
    while (!isWithin(root, top) && top !== dirname(top)) top = dirname(top);
    return top;
  });
  const isRelevant = (path: string): boolean =>
    !path.endsWith(".tmp") && paths.some((one) => isWithin(path, one) || isWithin(one, path));
  return watch([...new Set(tops)], {
    ignoreInitial: true,
    ignored: (path) => !isRelevant(resolve(path)),
  });
}

function isWithin(path: string, folder: string): boolean {
  return join(path, sep).startsWith(join(folder, sep));
}
