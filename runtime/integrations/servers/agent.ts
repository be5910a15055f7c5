import { listOf, quote } from "../../core/text.js";
import { ToolpinError } from "../../core/toolpin-error.js";

/**
 * The agent that a server named, or undefined if it named none. Anything else throws: `dispatch`
 * would take a name that agents.ts lacks for a label, and answer it for every tool.
 */
export function declaredAgent(agents: readonly string[], named: unknown): string | undefined {
  const agent = agents.find((name) => name === named);
  if (agent !== undefined || named === undefined) return agent;
  const remedy =
    agents.length === 0 ? "Declare it in agents.ts." : `Use ${listOf(agents, quote, "or")}.`;
  const message = `The server's agent option gave ${quote(named)}, which is not in agents.ts. ${remedy}`;
  throw new ToolpinError("unknown_agent", message);
}
