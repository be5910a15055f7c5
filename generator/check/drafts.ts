import { findRecord, joinsPublished } from "../history/records.js";
import type { Project, Tool } from "../model.js";
import type { Problem } from "../problem.js";
import { stepsOf } from "../steps.js";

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
    .filter((step) => joinsPublished(step) && findRecord(step) === undefined)
    .map(({ from, to, at }) => ({
      code: "step-unrecorded",
      file,
      at,
      message: `The step from ${name}@${from.number} to ${to.tool}@${to.number} has no recorded results yet.`,
      remedy,
    }));
  return [...drafts, ...unrecorded];
}
