import type { Scheme } from "../../core/catalog.js";
import { wireName } from "../../toolbox/resolve/names.js";
import type { Routes } from "../../toolbox/resolve/routes.js";
import type { ToolResult } from "../../toolbox/types.js";

/**
 * Whether a call with no run was answered by a later version than the one that is listed under its
 * name, as after a rollback within a major. The caller may well hold today's list, so that version's
 * deprecation is no news for it. Under `stable` the resolver sees to this.
 */
export function isRolledBack(
  routes: Routes,
  scheme: Scheme,
  name: string,
  { tool = "", schema_version = 0 }: ToolResult,
): boolean {
  if (scheme !== "major") return false;
  const owner = routes.tools.get(tool);
  const listed = owner?.default?.linked;
  return (
    listed !== undefined &&
    listed.version < schema_version &&
    listed.major === owner?.routes.get(schema_version)?.linked?.major &&
    wireName(scheme, listed.entry, listed.version) === name
  );
}

export function withoutDeprecation(result: ToolResult): ToolResult {
  if (!result.ok) return result;
  const { warnings = [], ...rest } = result;
  const others = warnings.filter(({ code }) => code !== "deprecated");
  return others.length === 0 ? rest : { ...rest, warnings: others };
}
