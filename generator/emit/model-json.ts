import { posix } from "node:path";
import type { Scheme } from "../../runtime/core/catalog.js";
import { sameJson, type JsonObject } from "../../runtime/core/json.js";
import {
  describeUnsupported,
  findUnsupported,
  renderTools,
} from "../../runtime/providers/index.js";
import type { Config, Tool, Version } from "../project/model.js";
import { placeOf, shownTool } from "../project/shown.js";
import type { Files } from "../support/files.js";
import { lastFieldLaidOut } from "../support/json-layout.js";
import type { Problem } from "../support/problem.js";

/**
 * Each version as the configured format shows it. Under `stable` they share
 * generated/json/stable/<tool>.json, by number; otherwise each has json/<scheme>/<tool>.v1.json.
 */
export function emitModelJson(
  config: Config,
  tool: Tool,
  majors: number[],
): { files: Files; warnings: Problem[] } {
  const files: Files = new Map();
  const warnings: Problem[] = [];
  const path = (scheme: Scheme, name: string): string =>
    posix.join(config.generated, "json", scheme, `${name}.json`);

  /** `undefined` if the format cannot show the version. `label` is how a warning names it. */
  function listed(scheme: Scheme, version: Version, label: string): unknown {
    const shown = [shownTool(scheme, tool, version, majors)];
    const [fault] = findUnsupported(config.format, shown, config);
    if (fault === undefined) return renderTools(config.format, shown, config).tools[0];
    if (version.published === undefined) {
      warnings.push({
        code: "json-left-out",
        file: tool.file,
        at: placeOf(fault),
        message: `${label} is left out. ${describeUnsupported({ ...fault, remedy: "" }).trimEnd()}`,
        remedy: fault.remedy,
      });
    }
    return undefined;
  }

  for (const draft of tool.versions.filter(({ published }) => published === undefined))
    warnings.push(...findExamplesLeftOut(config, tool, draft, majors));

  if (config.scheme === "stable") {
    const file = path("stable", tool.folder);
    const versions = tool.versions.flatMap((version): [string, unknown][] => {
      const json = listed("stable", version, `v${version.number} of ${file}`);
      return json === undefined ? [] : [[String(version.number), json]];
    });
    // Only the newest is laid out, so a new version shows in a diff as the lines that it changed.
    if (versions.length > 0) files.set(file, lastFieldLaidOut(versions));
    return { files, warnings };
  }
  for (const version of tool.versions) {
    for (const scheme of ["suffix", "tagged"] as const) {
      const file = path(scheme, `${tool.folder}.v${version.number}`);
      const json = listed(scheme, version, file);
      if (json !== undefined) files.set(file, `${JSON.stringify(json, null, 2)}\n`);
    }
  }
  return { files, warnings };
}

/** An example is left out of a list if the list is the same with it as without it. */
function findExamplesLeftOut(
  config: Config,
  tool: Tool,
  version: Version,
  majors: number[],
): Problem[] {
  const { examples, ...contract } = version.contract;
  if (examples === undefined || !config.strict) return [];
  const shown = shownTool(config.scheme, tool, version, majors);
  if (findUnsupported(config.format, [shown], config).length > 0) return [];
  const listWith = (some?: JsonObject[]): unknown =>
    renderTools(config.format, [{ ...shown, contract: { ...contract, examples: some } }], config)
      .tools;
  const bare = listWith();
  return examples.flatMap((example, index): Problem[] => {
    if (!sameJson(listWith([example]), bare)) return [];
    return [
      {
        code: "example-left-out",
        file: tool.file,
        at: ["versions", version.number, "examples", index],
        message: `Example ${index + 1} of ${tool.name}@${version.number} is not shown, since strict mode gives the model no way to send it.`,
        remedy: "Use only declared fields.",
      },
    ];
  });
}
