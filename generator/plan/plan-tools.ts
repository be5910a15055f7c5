// Plans many tools, on several cores where there are enough of them.
import { createRequire } from "node:module";
import { availableParallelism } from "node:os";
import { setImmediate } from "node:timers/promises";
import { Worker } from "node:worker_threads";
import { own } from "../../runtime/core/json.js";
import type { Project, Tool } from "../project/model.js";
import { toolsRelated } from "../project/steps.js";
import { planTool } from "./plan-tool.js";
import type { Job } from "./plan-worker.js";
import type { ToolPlan } from "./plan.js";

/** A thread has to load and warm up its own copy of the code, which fewer versions do not repay. */
const VERSIONS_PER_THREAD = 300;
/** Each takes over 100 MB, and loading and writing are not divided among them. */
const MOST_THREADS = 3;
/** A worker's queue has to last while the main thread plans a tool of its own. */
const QUEUED = 6;

type Options = { onPlanned?: () => void; threads?: number };

/** The plans are the same, and so is the first error, however many threads there are. */
export async function planTools(
  project: Project,
  tools: Tool[],
  { onPlanned, threads = threadsFor(tools) }: Options = {},
): Promise<Map<Tool, ToolPlan>> {
  const plans = new Map<Tool, ToolPlan>();
  const record = (tool: Tool, plan: ToolPlan): void => {
    plans.set(tool, plan);
    onPlanned?.();
  };
  if (threads > 1) await planTogether(project, tools, threads, record);
  // Whatever failed above is planned again here, in order, and throws if the fault is the tool's.
  for (const tool of tools) if (!plans.has(tool)) record(tool, await planApart(project, tool));
  return plans;
}

function threadsFor(tools: Tool[]): number {
  const versions = tools.reduce((count, tool) => count + tool.versions.length, 0);
  return Math.min(Math.floor(versions / VERSIONS_PER_THREAD), availableParallelism(), MOST_THREADS);
}

async function planTogether(
  project: Project,
  tools: Tool[],
  threads: number,
  record: (tool: Tool, plan: ToolPlan) => void,
): Promise<void> {
  const waiting = tools.toReversed();
  const workers = Array.from({ length: threads - 1 }, () => runWorker(project, waiting, record));
  const finished = Promise.allSettled(workers);
  for (let tool = waiting.pop(); tool !== undefined; tool = waiting.pop()) {
    const plan = await planApart(project, tool).catch(() => undefined);
    if (plan !== undefined) record(tool, plan);
    // Lets the workers' answers in, so that they are given more.
    await setImmediate();
  }
  await finished;
}

/** Takes tools from the end of `waiting`, until there are none or the worker fails. */
function runWorker(
  project: Project,
  waiting: Tool[],
  record: (tool: Tool, plan: ToolPlan) => void,
): Promise<unknown> {
  return new Promise((resolve, reject) => {
    const file = createRequire(import.meta.url).resolve("#plan-worker");
    const worker = new Worker(file, { execArgv: [] });
    const sent: Tool[] = [];
    function feed(): void {
      for (const tool of waiting.splice(sent.length - QUEUED).reverse()) {
        sent.push(tool);
        // oxlint-disable-next-line unicorn/require-post-message-target-origin -- this is no window.
        worker.postMessage(jobFor(project, tool));
      }
      if (sent.length === 0) void worker.terminate();
    }
    worker.on("error", reject).on("exit", resolve);
    worker.on("message", (plan: ToolPlan) => {
      const tool = sent.shift();
      if (tool !== undefined) record(tool, plan);
      feed();
    });
    feed();
  });
}

/**
 * Planning remembers much about each schema for as long as that lives, and builds text from many
 * small strings. Copying what goes in and what comes out lets all of that be freed.
 */
async function planApart(whole: Project, start: Tool): Promise<ToolPlan> {
  const { project, tool } = structuredClone(jobFor(whole, start));
  return structuredClone(await planTool(project, tool));
}

/** The tool, in as much of the project as its plan depends on. */
function jobFor(project: Project, tool: Tool): Job {
  const tools = toolsRelated(project, tool.name);
  const routing = Object.fromEntries(
    tools.map(({ name }) => [name, own(project.routing, name) ?? {}]),
  );
  return { project: { config: project.config, tools, agents: {}, routing }, tool };
}
