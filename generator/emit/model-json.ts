import { posix } from "node:path";
import type { Scheme } from "../../runtime/core/catalog.js";
import {
  describeUnsupported,
  findUnsupported,
  renderTools,
} from "../../runtime/providers/index.js";
import type { Config, Tool } from "../project/model.js";
import { placeOf, shownTool } from "../project/shown.js";
import type { Files } from "../support/files.js";
import type { Problem } from "../support/problem.js";

/** generated/json/<scheme>/<tool>.v1.json: each version as the configured format shows it. */
export function emitModelJson(
  config: Config,
  tool: Tool,
  majors: number[],
): { files: Files; warnings: Problem[] } {
  const files: Files = new Map();
  const warnings: Problem[] = [];
  const isStable = config.scheme === "stable";
  const schemes: Scheme[] = isStable ? ["stable", "suffix", "tagged"] : ["suffix", "tagged"];
  for (const version of tool.versions) {
    for (const scheme of schemes) {
      const file = posix.join(
        config.generated,
        "json",
        scheme,
        `${tool.folder}.v${version.number}.json`,
      );
      const shown = [shownTool(scheme, tool, version, majors)];
      const [fault] = findUnsupported(config.format, shown, config);
      if (fault === undefined) {
        files.set(
          file,
          `${JSON.stringify(renderTools(config.format, shown, config).tools[0], null, 2)}\n`,
        );
      } else if (version.published === undefined && (!isStable || scheme === "stable")) {
        const message = `${file} is left out. ${describeUnsupported({ ...fault, remedy: "" }).trimEnd()}`;
        warnings.push({
          code: "json-left-out",
          file: tool.file,
          at: placeOf(fault),
          message,
          remedy: fault.remedy,
        });
      }
    }
  }
  return { files, warnings };
}
