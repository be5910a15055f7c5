import type { Impact } from "../../../runtime/core/define.js";
import type { Step } from "../../project/model.js";
import { compareContracts } from "./compare.js";
import { findingOf, worstImpact, type Finding } from "./finding.js";

export type StepComparison = { impact: Impact; findings: Finding[] };

/** A step's label is the worst of what is found, what is declared and what was frozen. */
export function compareStep({ from, to, changes }: Step): StepComparison {
  const { impact, findings } = compareContracts(from.contract, to.contract, changes);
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
  const label = worstImpact([impact, to.declaredImpact, to.published?.impact]);
  return { impact: label === "none" ? "additive" : label, findings };
}
