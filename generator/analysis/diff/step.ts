import type { Impact } from "../../../runtime/core/changes.js";
import type { Step, Tool } from "../../project/model.js";
import { stepBetween } from "../../project/steps.js";
import { compareContracts } from "./compare.js";
import { findingOf, worstImpact, type Finding } from "./finding.js";

export type StepComparison = { impact: Impact; findings: Finding[] };

/** A step's label is the worst of what is found, what is declared and what was frozen. */
export function compareStep({ from, to, changes, splitsInto = [] }: Step): StepComparison {
  const { impact, findings } = compareContracts(from.contract, to.contract, changes);
  const splits = splitsInto.map(({ tool, version }) => {
    const [source, target] = [from.tool, tool].map((name) => JSON.stringify(name));
    const message = `Some older calls to ${source} go on to ${target} v${version}, and only rules on ${target} cover those.`;
    return findingOf("tool-split", "tool", message);
  });
  findings.unshift(...splits);
  if (from.tool !== to.tool) {
    const message = `${JSON.stringify(from.tool)} is replaced by ${JSON.stringify(to.tool)} v${to.number}.`;
    return {
      impact: "breaking",
      findings: [findingOf("tool-replaced", "tool", message), ...findings],
    };
  }
  if (to.declaredImpact === "breaking") {
    const message = "This version is declared to change what a call or its result means.";
    findings.unshift(findingOf("impact-declared", "tool", message));
  }
  if (splits.length > 0) return { impact: "breaking", findings };
  const label = worstImpact([impact, to.declaredImpact, to.published?.impact]);
  return { impact: label === "none" ? "additive" : label, findings };
}

/**
 * Each version's major, oldest first. A published version keeps the one that it was frozen with, since
 * callers know it by that. `compared` saves comparing the tool's steps again.
 */
export function majorsOf(tool: Tool, compared: StepComparison[] = []): number[] {
  let major = 0;
  return tool.versions.map((version, index) => {
    const previous = tool.versions[index - 1];
    const startsMajor = (): boolean =>
      previous === undefined ||
      (compared[index - 1] ?? compareStep(stepBetween(tool, previous, version))).impact ===
        "breaking";
    major = version.published?.major ?? (startsMajor() ? version.number : major);
    return major;
  });
}
