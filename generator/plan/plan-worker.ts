// A worker thread of plan-tools.ts. It answers each job with a plan, in order. An error ends it.
import { on } from "node:events";
import { parentPort } from "node:worker_threads";
import type { Project, Tool } from "../project/model.js";
import { planTool } from "./plan-tool.js";

export type Job = { project: Project; tool: Tool };

if (parentPort !== null) {
  for await (const [job] of on(parentPort, "message")) {
    const { project, tool }: Job = job;
    // oxlint-disable-next-line unicorn/require-post-message-target-origin -- this is no window.
    parentPort.postMessage(await planTool(project, tool));
  }
}
