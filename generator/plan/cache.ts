// Keeps each tool's plan between runs of gen. The key is the content that the plan was made from:
// the evaluated definitions (so shared imports count), and the tool's routing rows, adapters and
// fixtures.
import { own } from "../../runtime/core/json.js";
import type { Project, Tool } from "../project/model.js";
import { definitionPath } from "../project/names.js";
import { toolsReached, toolsRelated } from "../project/steps.js";
import { cacheKey, DiskCache } from "../support/disk-cache.js";
import { listFolder, readText, type Files } from "../support/files.js";
import type { ToolPlan } from "./plan.js";

/** What `reuse` found. With no plan, it keeps the files as they were before planning. */
type Lookup = { key: string } | { tool: Tool; before: Files };

export class PlanCache {
  readonly #disk = new DiskCache<ToolPlan>("plans");
  readonly #lookups = new Map<string, Lookup>();

  reuse(project: Project, tool: Tool): ToolPlan | undefined {
    const files = filesOf(project, tool);
    const key = keyOf(project, tool, files);
    const plan = this.#disk.read(project.config.root, key);
    this.#lookups.set(tool.name, plan === undefined ? { tool, before: files } : { key });
    return plan;
  }

  /** Call it once the plans are written, since their stubs are then part of their keys. */
  keep(project: Project, plans: ToolPlan[]): void {
    for (const plan of plans) {
      const key = this.#keyToKeep(project, plan);
      if (key !== undefined) this.#disk.add(key, { ...plan, stubs: [] });
    }
    this.#disk.save(project.config.root);
  }

  /** There is none if a file changed while the tool was planned, as the plan may be of either text. */
  #keyToKeep(project: Project, plan: ToolPlan): string | undefined {
    const lookup = this.#lookups.get(plan.name);
    if (lookup === undefined || "key" in lookup) return lookup?.key;
    if (plan.isUncacheable === true) return undefined;
    const expected = new Map([...lookup.before, ...plan.stubs]);
    const files = filesOf(project, lookup.tool);
    const isAsExpected =
      files.size === expected.size &&
      [...files].every(([file, text]) => expected.get(file) === text);
    return isAsExpected ? keyOf(project, lookup.tool, files) : undefined;
  }
}

function keyOf(project: Project, start: Tool, files: Files): string {
  const tools = toolsRelated(project, start.name);
  const rows = tools.map(({ name }) => own(project.routing, name));
  return cacheKey([JSON.stringify([project.config, tools, rows, [...files]])]);
}

/** The adapters and fixtures of the tools that a call to `start` can reach. */
function filesOf(project: Project, start: Tool): Files {
  const { config } = project;
  const files: Files = new Map();
  for (const tool of toolsReached(project, start.name)) {
    for (const folder of ["adapters", "fixtures"]) {
      const path = definitionPath(config, tool, folder);
      for (const name of listFolder(config.root, path)) {
        const file = `${path}/${name}`;
        files.set(file, /\.(?:ts|json)$/.test(name) ? (readText(config.root, file) ?? "") : "");
      }
    }
  }
  return files;
}
