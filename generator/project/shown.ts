import type { Scheme } from "../../runtime/core/catalog.js";
import { EACH, parsePath } from "../../runtime/core/path.js";
import type { ShownTool, Unsupported } from "../../runtime/providers/index.js";
import { wireName } from "../../runtime/toolbox/index.js";
import type { Tool, Version } from "./model.js";

/** A version as a renderer takes it. `majors` matter only under the `major` scheme. */
export function shownTool(
  scheme: Scheme,
  tool: Tool,
  version: Version,
  majors: number[] = [],
): ShownTool {
  const { name, title, annotations, _meta, unversioned, tombstones } = tool;
  const versions = tool.versions.map(({ number }, index) => ({
    version: number,
    major: majors[index] ?? number,
  }));
  return {
    name: wireName(scheme, { name, unversioned, tombstones, versions }, version.number),
    tool: name,
    version: version.number,
    contract: version.contract,
    tagged: scheme === "tagged",
    title,
    annotations,
    _meta,
  };
}

/** Where in tool.ts a provider's complaint points. */
export function placeOf({ version = 0, path }: Unsupported): (string | number)[] {
  const keys = (parsePath(path) ?? []).flatMap((key) =>
    key === EACH || typeof key === "number" ? ["items"] : ["properties", key],
  );
  return ["versions", version, ...(keys.length > 0 ? ["input", ...keys] : [])];
}
