import type { Catalog } from "../../runtime/catalog.js";
import { catalogPath } from "../emit/catalog.js";
import type { Project } from "../model.js";
import type { Plan } from "../plan.js";
import { ProblemsError } from "../problem.js";
import { loadModules } from "./modules.js";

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
