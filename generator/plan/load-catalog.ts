import type { Catalog } from "../../runtime/core/catalog.js";
import { catalogPath } from "../emit/catalog.js";
import { loadModules } from "../load/modules.js";
import type { Project } from "../project/model.js";
import { ProblemsError } from "../support/problem.js";
import type { Plan } from "./plan.js";

/** Runs the planned output with the user's adapters, whatever state generated/ is in on disk. */
export async function loadCatalog({ config }: Project, plan: Plan): Promise<Catalog> {
  const file = catalogPath(config);
  const planned = new Map([...plan.generated, ...plan.stubs]);
  const { modules, problems } = await loadModules<{ catalog: Catalog }>(
    config.root,
    [file],
    planned,
  );
  const catalog = modules.get(file)?.catalog;
  if (catalog === undefined) throw new ProblemsError(problems);
  return catalog;
}
