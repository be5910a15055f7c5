import type { Problem } from "../problem.js";

/** Problems fail the gate; warnings are only mentioned. */
export type Findings = { problems: Problem[]; warnings: Problem[] };
