import type { Step, Tool } from "../../project/model.js";
import { code, findingItem } from "./markdown.js";
import type { StepComparison } from "./step.js";

/** A tool's versions as Markdown, newest first. Publishing a version does not change it. */
export function renderChangelog(tool: Tool, steps: ({ step: Step } & StepComparison)[]): string {
  const sections = steps.toReversed().map(({ step: { to }, impact, findings }) => {
    const heading =
      to.tool === tool.name ? `v${to.number}` : `Replaced by ${code(to.tool)} v${to.number}`;
    const body =
      findings.length === 0 ? "The model sees no change." : findings.map(findingItem).join("\n");
    return `## ${heading} (${impact})\n\n${body}`;
  });
  if (tool.removed !== undefined)
    sections.unshift(`## Removed (breaking)\n\nCalls are told: ${code(tool.removed)}`);
  const [oldest] = tool.versions;
  if (oldest !== undefined) {
    sections.push(
      `## v${oldest.number}\n\n${oldest.number === 1 ? "The first version." : "The oldest version that is not pruned."}`,
    );
  }
  return `${[`# ${code(tool.name)}`, ...sections].join("\n\n")}\n`;
}
