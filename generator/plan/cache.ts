// Keeps each tool's plan between runs of gen. The key is the content that the plan was made from:
// the evaluated definitions (so shared imports count), the tool's routing rows, adapters and
// fixtures, and toolpin's own code.
import { existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join, resolve } from "node:path";
import { own } from "../../runtime/core/json.js";
import type { Project, Tool } from "../project/model.js";
import { definitionPath } from "../project/names.js";
import { toolsReached } from "../project/steps.js";
import { filesUnder, listFolder, readText, removeFiles, writeFiles } from "../support/files.js";
import { hashText } from "../support/hash.js";
import type { ToolPlan } from "./plan.js";

/** Their releases can change the bytes that gen writes. */
const LIBRARIES = ["@eslint-community/regexpp", "ajv", "handlebars", "prettier", "randexp"];

export class PlanCache {
  /** What this process last used, so that a watcher need not read the disk again. */
  private remembered = new Map<string, ToolPlan>();
  private keys = new Map<string, string>();

  reuse(project: Project, tool: Tool): ToolPlan | undefined {
    const key = keyOf(project, tool);
    this.keys.set(tool.name, key);
    return this.remembered.get(key) ?? readEntry(project, key);
  }

  /** Call it once the plans are written: the adapter files that they were made from may have changed. */
  keep(project: Project, plans: ToolPlan[]): void {
    this.remembered = new Map();
    for (const [index, plan] of plans.entries()) {
      const tool = project.tools[index];
      const key = tool && plan.stubs.length > 0 ? keyOf(project, tool) : this.keys.get(plan.name);
      if (key !== undefined) this.remembered.set(key, { ...plan, stubs: [] });
    }
    if (existsSync(resolve(project.config.root, "node_modules"))) this.save(project);
  }

  private save(project: Project): void {
    const { root } = project.config;
    const folder = cacheFolder(project);
    const stored = new Set(listFolder(root, folder));
    const fresh = [...this.remembered].filter(([key]) => !stored.has(key));
    try {
      writeFiles(
        root,
        new Map(fresh.map(([key, plan]) => [`${folder}/${key}`, JSON.stringify(plan)])),
      );
      removeFiles(
        root,
        [...stored].filter((key) => !this.remembered.has(key)).map((key) => `${folder}/${key}`),
      );
    } catch {
      // node_modules may be read-only; gen is then only slower.
    }
  }
}

/** Projects may share one node_modules. */
function cacheFolder({ config }: Project): string {
  return `node_modules/.cache/toolpin/${hashText(config.root).slice(0, 8)}`;
}

function readEntry(project: Project, key: string): ToolPlan | undefined {
  try {
    return JSON.parse(
      readFileSync(resolve(project.config.root, cacheFolder(project), key), "utf8"),
    );
  } catch {
    return undefined;
  }
}

function keyOf(project: Project, start: Tool): string {
  const { config } = project;
  const parts = [toolpinFingerprint(), JSON.stringify(config)];
  for (const tool of toolsReached(project, start.name)) {
    parts.push(JSON.stringify([tool, own(project.routing, tool.name)]));
    for (const folder of ["adapters", "fixtures"]) {
      const path = definitionPath(config, tool, folder);
      for (const name of listFolder(config.root, path)) {
        parts.push(
          name,
          /\.(?:ts|json)$/.test(name) ? (readText(config.root, `${path}/${name}`) ?? "") : "",
        );
      }
    }
  }
  return hashText(parts.join("\0"));
}

let fingerprint: string | undefined;

/** By content, since a git install changes while its version number stays. */
function toolpinFingerprint(): string {
  if (fingerprint === undefined) {
    const require = createRequire(import.meta.url);
    const home = join(require.resolve("toolpin/package.json"), "..");
    const code = ["dist", "generator/support/templates"]
      .flatMap((folder) => filesUnder(home, folder))
      .filter((file) => /\.(?:js|hbs)$/.test(file))
      .map((file) => join(home, file));
    const manifests = LIBRARIES.map((name) => require.resolve(`${name}/package.json`));
    fingerprint = hashText(
      [...code, ...manifests].map((path) => readFileSync(path, "utf8")).join("\0"),
    );
  }
  return fingerprint;
}
