import type { Impact } from "../../runtime/define.js";
import type { Step } from "../model.js";
import { compareContracts } from "./compare.js";
import { worstImpact, type Finding } from "./finding.js";

export type StepComparison = { impact: Impact; findings: Finding[] };

/** A step's label is the worst of what is found, what is declared and what was frozen. */
export function compareStep({ from, to, changes }: Step): StepComparison {
  const { impact, findings } = compareContracts(from.contract, to.contract, changes);
  if (from.tool !== to.tool) return { impact: "breaking", findings };
  const label = worstImpact([impact, to.declaredImpact, to.published?.impact]);
  return { impact: label === "none" ? "additive" : label, findings };
}
