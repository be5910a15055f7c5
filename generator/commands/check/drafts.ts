import type { Project, Tool } from "../../project/model.js";
import { needsRecording } from "../../project/records.js";
import { stepsOf } from "../../project/steps.js";
import type { Problem } from "../../support/problem.js";

/** What `toolpin publish` has still to freeze. */
export function findDrafts(project: Project, tool: Tool): Problem[] {
  const { name, file } = tool;
  const remedy = `Run toolpin publish ${name} once it is final, or check with --allow-drafts.`;
  const drafts = tool.versions
    .filter(({ published }) => published === undefined)
    .map(({ number }) => ({
      code: "draft",
      file,
      at: ["versions", number],
      message: `${name}@${number} is a draft: it would be served, yet can still be edited.`,
      remedy,
    }));
  const unrecorded = stepsOf(project, tool)
    .filter(needsRecording)
    .map(({ from, to, at }) => ({
      code: "step-unrecorded",
      file,
      at,
      message: `The step from ${name}@${from.number} to ${to.tool}@${to.number} has fixtures with no recorded result yet.`,
      remedy,
    }));
  return [...drafts, ...unrecorded];
}
