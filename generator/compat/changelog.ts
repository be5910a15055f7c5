import type { Step, Tool } from "../model.js";
import type { StepComparison } from "./step.js";

/** A tool's versions as Markdown, newest first. */
export function renderChangelog(tool: Tool, steps: ({ step: Step } & StepComparison)[]): string {
  const sections = steps
    .toReversed()
    .map(({ step, impact, findings }) =>
      [
        `## v${step.to.number} (${impact})`,
        "",
        ...findings.map(({ message }) => `- ${message}`),
      ].join("\n"),
    );
  return `${[`# ${tool.name}`, ...sections].join("\n\n")}\n`;
}
