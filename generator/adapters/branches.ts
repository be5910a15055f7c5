// The parts of a splitting adapter that are about the other tools.
import type { Step } from "../project/model.js";
import { resolveChanges } from "./changes.js";
import { deriveDowngrade, type Derived } from "./derive.js";

/** There is no `downgrade` where the other tool's results need no converting. */
export type DerivedBranch = { step: Step; downgrade: Derived | undefined };

export function deriveBranch(step: Step): DerivedBranch {
  const downgrade = deriveDowngrade(step, resolveChanges(step).output);
  const isNeeded = downgrade?.mapping.kind !== "carry" || downgrade.openings.length > 0;
  return { step, downgrade: isNeeded ? downgrade : undefined };
}

/** What the adapter's file calls its functions for the results of one branch. */
export function branchExports({ to }: Step): { downgrade: string; upgradeResult: string } {
  return {
    downgrade: `downgradeFrom${to.typeName}`,
    upgradeResult: `upgradeResultFor${to.typeName}`,
  };
}

export function sendOnTodo({ to }: Step): string {
  return `Send on the calls that ${to.tool} v${to.number} now serves: if (...) return sendTo(${JSON.stringify(to.tool)}, { ... });`;
}
