import type { Scheme } from "../../runtime/core/catalog.js";
import { metadataOf } from "../../runtime/core/metadata.js";
import { EACH, parsePath } from "../../runtime/core/path.js";
import type { ShownTool, Unsupported } from "../../runtime/providers/index.js";
import { listedTag, wireName } from "../../runtime/toolbox/index.js";
import type { Tool, Version } from "./model.js";

/** A version as a renderer takes it. `majors` matter only under `major` and `stable`. */
export function shownTool(
  scheme: Scheme,
  tool: Tool,
  version: Version,
  majors: number[] = [],
): ShownTool {
  const { name, unversioned, tagKey, tombstones } = tool;
  const versions = tool.versions.map(({ number }, index) => ({
    version: number,
    major: majors[index] ?? number,
  }));
  const named = { name, unversioned, tagKey, tombstones, versions };
  return {
    name: wireName(scheme, named, version.number),
    tool: name,
    version: version.number,
    contract: version.contract,
    tag: listedTag(scheme, named, version.number),
    ...metadataOf(tool),
  };
}

/** Where in tool.ts a provider's complaint points. */
export function placeOf({ version = 0, path }: Unsupported): (string | number)[] {
  const keys = (parsePath(path) ?? []).flatMap((key) =>
    key === EACH || typeof key === "number" ? ["items"] : ["properties", key],
  );
  return ["versions", version, ...(keys.length > 0 ? ["input", ...keys] : [])];
}
