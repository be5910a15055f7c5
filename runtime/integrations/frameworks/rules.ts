// The rules of `approve`, which are keyed by the tool that a call finally reaches.
import type { ProjectTypes } from "../../core/catalog.js";
import { isPlainObject } from "../../core/json-copy.js";
import { isRecord } from "../../core/json.js";
import { nearMiss } from "../../core/near-miss.js";
import { listed, listOf, quote } from "../../core/text.js";
import { ToolpinError } from "../../core/toolpin-error.js";
import type { Prepared } from "../../toolbox/types.js";

type Rule<Args, Context> =
  boolean | ((args: Args, context: Context) => boolean | PromiseLike<boolean>);

/**
 * Which calls wait for a person, by the tool's own name. Only `false` lets a call run unasked.
 *
 * @example
 * const approve: ApprovalRules<Project> = {
 *   send_invoice: true,
 *   create_ticket: (args) => args.priority === "high",
 * };
 */
export type ApprovalRules<P extends ProjectTypes = ProjectTypes, Context = undefined> = {
  [Tool in keyof P["newest"]]?: Rule<
    P["newest"][Tool] extends { args: infer Args } ? Args : never,
    Context
  >;
};

/** For each tool, the last in its line of replacements, then those that a split may send its calls to. */
type FinalTools = ReadonlyMap<string, readonly string[]>;

type AnyRule = Exclude<Rule<unknown, unknown>, false>;

export class Rules {
  readonly #rules = new Map<string, AnyRule>();

  /** Throws `invalid_options` for a rule that could never fire. */
  constructor(
    approve: unknown,
    private readonly finalTools: FinalTools,
    private readonly context: unknown,
  ) {
    if (!isRecord(approve) || !isPlainObject(approve)) {
      throw invalid("approve must be an object with a rule for each tool, as in { pay: true }.");
    }
    for (const [tool, rule] of Object.entries(approve)) {
      requireFinalTool(tool, finalTools);
      if (isRule(rule)) this.#rules.set(tool, rule);
      else if (rule !== false)
        throw invalid(`approve[${quote(tool)}] must be true, false or a function.`);
    }
  }

  /** Whether there is a rule for any tool that calls to `tool` may finally reach. */
  covers(tool: string | undefined): boolean {
    return tool !== undefined && (this.finalTools.get(tool) ?? []).some((one) => this.has(one));
  }

  has(tool: string): boolean {
    return this.#rules.has(tool);
  }

  /** Never rejects. A call that cannot be checked asks, unless it can never run as it is. */
  async asks(prepared: Prepared): Promise<boolean> {
    if (!prepared.ok) return prepared.retryable && this.covers(prepared.tool);
    const rule = this.#rules.get(prepared.tool);
    if (rule === undefined) return false;
    if (rule === true) return true;
    try {
      const verdict: unknown = await rule(structuredClone(prepared.arguments), this.context);
      return verdict !== false;
    } catch {
      return true;
    }
  }
}

function isRule(rule: unknown): rule is AnyRule {
  return rule === true || typeof rule === "function";
}

function requireFinalTool(tool: string, finalTools: FinalTools): void {
  const reached = finalTools.get(tool);
  if (reached?.[0] === tool) return;
  const key = `approve has a rule for ${quote(tool)}`;
  if (reached !== undefined) {
    const [names, those] = [
      listOf(reached, quote, "and"),
      reached.length > 1 ? "those tools" : "that tool",
    ];
    throw invalid(`${key}, which was replaced by ${names}. Move the rule to ${those}.`);
  }
  const tools = [...new Set([...finalTools.values()].flat())];
  const meant = nearMiss(tool, tools);
  const advice = meant ? `Did you mean ${quote(meant)}?` : `Use one of: ${listed(tools)}.`;
  throw invalid(`${key}, which is no tool's own name. ${advice}`);
}

function invalid(message: string): ToolpinError {
  return new ToolpinError("invalid_options", message);
}
