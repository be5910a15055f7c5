import type { Contract } from "../../runtime/catalog.js";
import type { Change } from "../../runtime/define.js";
import { modernise } from "../../runtime/schema/modernise.js";
import { contractHash } from "../schema/hash.js";
import type { Comparison, Finding } from "./finding.js";
import { isSubset, type Located } from "./prove.js";

export type { Comparison, Finding } from "./finding.js";

/** Classifies the step between two contracts. Declared `changes` make the findings read as meant. */
export function compareContracts(
  older: Contract,
  newer: Contract,
  _changes: readonly Change[] = [],
): Comparison {
  if (contractHash(older) === contractHash(newer)) return { impact: "none", findings: [] };
  const located = (schema: Contract["input"] = {}): Located => {
    const root = modernise(schema);
    return { schema: root, root };
  };
  const findings = (["input", "output"] as const)
    .filter(
      (side) => older[side] !== undefined && !isSubset(located(older[side]), located(newer[side])),
    )
    .map((side): Finding => ({
      rule: "constraint-changed",
      impact: "breaking",
      side,
      path: "",
      message: `The ${side} schema changed.`,
      unproved: true,
    }));
  if (findings.length > 0) return { impact: "breaking", findings };
  const message = "The model reads something else.";
  return {
    impact: "behavioural",
    findings: [
      { rule: "description-changed", impact: "behavioural", side: "tool", path: "", message },
    ],
  };
}
