// A field that is ignored at one step and declared again later would lose its value unnoticed.
import { destinationOf, formatPath, type Path } from "../../runtime/core/path.js";
import type { Project, Step, Version } from "../project/model.js";
import { chainFrom } from "../project/steps.js";
import type { Problem } from "../support/problem.js";
import { resolveChanges } from "./changes.js";
import type { Intent } from "./intent.js";
import { quoted, versionLabels } from "./messages.js";
import { schemasAt } from "./shapes.js";

/** `intent` with each such field refused instead, and a finding for each. */
export function refuseReturning(
  project: Project,
  step: Step,
  intent: Intent,
  isHandWritten: boolean,
): { intent: Intent; findings: Problem[] } {
  const findings: Problem[] = [];
  const drops = intent.drops.map((drop) => {
    const path = drop.ignore ? destinationOf(drop.path, intent.moves) : undefined;
    const version = path && findReturn(project, step.to, path);
    if (version === undefined) return drop;
    const [older, later] = versionLabels({ ...step, to: version });
    const index = step.changes.findIndex(
      (change) => change.kind === "dropped" && change.path === formatPath(drop.path),
    );
    const outcome = isHandWritten ? "would lose its value" : "is refused, not ignored";
    findings.push({
      code: "ignored-field-returns",
      file: step.tool.file,
      at: [...step.at, "changes", ...(index === -1 ? [] : [index])],
      message: `${quoted(drop.path)} returns in ${later}, so a ${older} call that supplies it ${outcome}.`,
      remedy: `${isHandWritten ? "Refuse it in the adapter, and remove" : "Remove"} { ignore: true }.`,
    });
    return { ...drop, ignore: false };
  });
  return { intent: { ...intent, drops }, findings };
}

function findReturn(project: Project, start: Version, gone: Path): Version | undefined {
  let path: Path | undefined = gone;
  // Some branch of a union may have kept it, in which case it has not gone.
  if (schemasAt(start.input, gone, start.input).length > 0) return undefined;
  for (const step of chainFrom(project, start)) {
    path = destinationOf(path, resolveChanges(step).input.moves);
    if (path === undefined) return undefined;
    if (schemasAt(step.to.input, path, step.to.input).length > 0) return step.to;
  }
  return undefined;
}
