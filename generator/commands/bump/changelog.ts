// A step as it was before the edit. gen refuses an edit, so the changelog is from before it.
import { findingItem } from "../../analysis/diff/markdown.js";
import { compareStep } from "../../analysis/diff/step.js";
import type { Config, Step } from "../../project/model.js";
import { generatedPath } from "../../project/names.js";
import { readText } from "../../support/files.js";

/** Whether the changelog has all that `impact`, or all else, says of the step. `undefined` if it lacks the step. */
export function isLogged(config: Config, step: Step, part: "impact" | "rest"): boolean | undefined {
  const changelog = readText(config.root, generatedPath(config, step.tool, "CHANGELOG.md")) ?? "";
  const section = changelog.split(/^## /m).find((text) => text.startsWith(`v${step.to.number} `));
  if (section === undefined) return undefined;
  return compareStep(step)
    .findings.filter(({ rule }) => (rule === "impact-declared") === (part === "impact"))
    .every((finding) => section.includes(findingItem({ ...finding, witness: undefined })));
}
