// The project as the proxy serves it: planned in memory, whatever state generated/ is in.
import type { Catalog, VersionId } from "../../../runtime/core/catalog.js";
import { loadProject } from "../../load/project.js";
import { PlanCache } from "../../plan/cache.js";
import { loadCatalog, planProject } from "../../plan/plan.js";
import type { Project } from "../../project/model.js";
import { findVersion } from "../../project/steps.js";
import { inputError, stopOn, type ProblemsError } from "../../support/problem.js";

export async function loadPublished(root: string): Promise<Catalog> {
  const { project, problems } = await loadProject(root);
  // An edit of a published version is a draft too: the version loads as it was published.
  stopOn(problems.filter(({ code }) => code !== "published-edited"));
  const published = withoutDrafts(project);
  if (published.tools.length === 0) throw nothingPublished(project);
  return catalogOf(published);
}

function nothingPublished({ config, tools }: Project): ProblemsError {
  const file = config.definitions;
  return inputError(
    tools.length === 0
      ? {
          code: "no-definitions",
          file,
          message: `There are no tools in ${config.root}.`,
          remedy: "Name the project's folder with --project, or start with toolpin import.",
        }
      : {
          code: "nothing-published",
          file,
          message: "No version is published, and the proxy never serves a draft.",
          remedy: "Review the definitions, then run toolpin publish.",
        },
  );
}

async function catalogOf(loaded: Project): Promise<Catalog> {
  // A schema library's parser makes values for a handler in this process, and there is none.
  const tools = loaded.tools.map((tool) => ({
    ...tool,
    versions: tool.versions.map((version) => ({ ...version, parser: undefined })),
  }));
  const project = { ...loaded, tools };
  const cache = new PlanCache();
  const plan = await planProject(project, { reuse: (tool) => cache.reuse(project, tool) });
  stopOn(plan.problems);
  return loadCatalog(project, plan);
}

function withoutDrafts(project: Project): Project {
  const isPublished = (id: VersionId): boolean => findVersion(project, id)?.published !== undefined;
  const tools = project.tools
    .map((tool) => {
      const versions = tool.versions.filter(({ published }) => published);
      return {
        ...tool,
        versions,
        unversioned: tool.unversioned.filter((number) =>
          versions.some((kept) => kept.number === number),
        ),
        replacedBy: tool.replacedBy && isPublished(tool.replacedBy) ? tool.replacedBy : undefined,
      };
    })
    .filter(({ versions, tombstones }) => versions.length + tombstones.length > 0);
  const agents = Object.entries(project.agents).map(([agent, pins]) => [
    agent,
    Object.fromEntries(
      Object.entries(pins).filter(([tool, version]) => isPublished({ tool, version })),
    ),
  ]);
  return { ...project, tools, agents: Object.fromEntries(agents) };
}
