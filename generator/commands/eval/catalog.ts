// What eval needs of a project that a generated catalog leaves out.
import type { Catalog, ToolEntry, VersionEntry } from "../../../runtime/core/catalog.js";
import type { Plan } from "../../plan/plan.js";
import { historyOf } from "../../project/declarations.js";
import type { Project } from "../../project/model.js";
import { findTool } from "../../project/steps.js";

/** A removal that `publish` has not recorded is a draft, so the baseline must still list the tool. */
export function withoutDraftRemovals(catalog: Catalog, project: Project): Catalog {
  const tools = catalog.tools.map((entry): ToolEntry => {
    const tool = findTool(project, entry.name);
    const isDraft =
      tool?.removed !== undefined &&
      tool.replacedBy === undefined &&
      historyOf(tool).at(-1)?.removed === undefined;
    return isDraft ? { ...entry, removed: undefined } : entry;
  });
  return { ...catalog, tools };
}

/** A derived adapter has its renamed values in its code, from where they cannot be followed back. */
export function withRenamedValues(catalog: Catalog, plan: Plan): Catalog {
  const tools = catalog.tools.map((entry): ToolEntry => {
    const steps = plan.tools.find(({ name }) => name === entry.name)?.steps ?? [];
    const versions = entry.versions.map((version): VersionEntry => {
      if (!version.next?.derived) return version;
      const values = steps.find(({ from }) => from.version === version.version)?.adapter.values;
      return { ...version, next: { ...version.next, values } };
    });
    return { ...entry, versions };
  });
  return { ...catalog, tools };
}
