import { findingItem } from "../../analysis/diff/markdown.js";
import type { Plan, StepPlan } from "../../plan/plan.js";
import type { Project } from "../../project/model.js";
import { generatedPath } from "../../project/names.js";
import { readText, withLf } from "../../support/files.js";

/**
 * The draft steps that are news: those that a tool's changelog on disk does not tell as they now
 * are, or else its newest. Call it before the `changed` files are written.
 */
export function findEditedSteps(
  { config, tools }: Project,
  plan: Plan,
  changed: Set<string>,
): StepPlan[] {
  return plan.tools.flatMap(({ generated, steps }, index) => {
    const tool = tools[index];
    const drafts = steps.filter(({ isDraft }) => isDraft);
    const isTouched = generated.some(([file]) => changed.has(file));
    if (tool === undefined || drafts.length === 0 || !isTouched) return [];
    const changelog = readText(config.root, generatedPath(config, tool, "CHANGELOG.md")) ?? "";
    const sections = withLf(changelog).split(/^## /m);
    const news = drafts.filter((step) => !sections.some((section) => tells(section, step)));
    return news.length > 0 ? news : drafts.slice(-1);
  });
}

function tells(section: string, { from, to, impact, findings }: StepPlan): boolean {
  const heading = from.tool === to.tool ? `v${to.version} (${impact})` : "Replaced by ";
  const body = findings.map(findingItem).join("\n");
  return section.startsWith(heading) && section.trimEnd().endsWith(body);
}
