// What must hold between a tool's definition and its history, once its majors are known.
import type { Impact } from "../../runtime/core/changes.js";
import { historyOf, recordedNaming } from "../project/declarations.js";
import type { Project, Tool } from "../project/model.js";
import type { Problem } from "../support/problem.js";
import { findMovedBareName } from "./bare-name.js";
import { findUnappliedChanges } from "./shared-changes.js";
import { findStepEdits } from "./step-edits.js";
import { findTagKeyProblems } from "./tag-rules.js";

export const BREAK_INSIDE_MAJOR = "break-inside-major";

/** `majors` has an item for each version, and `steps` one for each step, oldest first. */
export function findHistoryProblems(
  project: Project,
  tool: Tool,
  majors: number[],
  steps: readonly { impact: Impact }[],
): Problem[] {
  const { config } = project;
  const history = historyOf(tool);
  const edits = [...findStepEdits(project, tool, history), ...findUnappliedChanges(project, tool)];
  if (config.scheme !== "stable") return edits;
  return [
    ...edits,
    ...findMovedBareName(config, tool, majors, recordedNaming(history) ?? {}).problems,
    ...findTagKeyProblems(tool, majors),
    ...findBreaksInsideMajors(tool, majors, steps),
  ];
}

/**
 * A published version keeps its major. If its step turns out to be breaking, as when `converted` is
 * added to it, no tag tells its calls from those of the version before.
 */
function findBreaksInsideMajors(
  { name, file, short, versions }: Tool,
  majors: number[],
  steps: readonly { impact: Impact }[],
): Problem[] {
  return versions.slice(1).flatMap(({ number }, index): Problem[] => {
    if (steps[index]?.impact !== "breaking" || majors[index] !== majors[index + 1]) return [];
    const older = number - 1;
    return [
      {
        code: BREAK_INSIDE_MAJOR,
        file,
        at: ["versions", number],
        message: `${name}@${number} was published in the same major as v${older}, but the step between them is now breaking. Under the stable scheme, a v${older} call with no run would be read as v${number}.`,
        remedy: `Put a change of meaning in a new version${short ? "" : `, with toolpin bump ${name}`}. If v${number} did change it, retire v${older} and run toolpin prune ${name} --through ${older}; another scheme can serve both until then.`,
      },
    ];
  });
}
