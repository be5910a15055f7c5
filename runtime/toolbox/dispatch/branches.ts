// A call that a split sends on must pass the rules of the tool that it is sent to, and runs its handler.
import { failed, linksOf, type Failed, type Link, type ValidCall } from "../../call/index.js";
import type { Kill } from "../../routing/table.js";
import { handlerOf, type AnyHandler } from "../handlers.js";
import { AgentDirectory } from "../resolve/agent.js";
import type { Directory } from "../resolve/directory.js";
import { FilteredDirectory } from "../resolve/filtered.js";
import type { Routes } from "../resolve/routes.js";
import { notAuthorized } from "./access.js";

export class Branches {
  constructor(
    private readonly routes: Routes,
    private readonly handlers: unknown,
  ) {}

  handlerFor({ at }: ValidCall): AnyHandler | undefined {
    return handlerOf(this.handlers, at.tool);
  }

  /** Why `call` may not take the branches that it took, if that is so. */
  refusalOf(directory: Directory, call: ValidCall): Failed | undefined {
    if (directory instanceof FilteredDirectory) {
      return call.branches?.some(({ to }) => directory.hides(to.tool))
        ? notAuthorized(call.from, "This caller may not make such a call, so it was not run.")
        : this.refusalOf(directory.whole, call);
    }
    for (const branch of call.branches ?? []) {
      const refusal =
        removal(call, branch) ??
        this.#byAgent(directory, call, branch) ??
        this.#byKill(call, branch);
      if (refusal !== undefined) return refusal;
    }
    return undefined;
  }

  #byAgent(directory: Directory, call: ValidCall, { from, to }: Link): Failed | undefined {
    if (!(directory instanceof AgentDirectory)) return undefined;
    const passed = [call.from, ...linksOf({ ...call, at: from }).map((link) => link.to)];
    if (directory.maySendOn(passed, to)) return undefined;
    const message = `Such a call is now served by ${to.tool}, which is not one of this agent's tools, so it was not run.`;
    return notAuthorized(call.from, message);
  }

  #byKill(call: ValidCall, branch: Link): Failed | undefined {
    const kill = this.#killOf(branch);
    if (kill === undefined) return undefined;
    const isTemporary = kill === "temporary";
    return failed("schema_version_killed", call.from, {
      http_status: isTemporary ? 409 : 410,
      retryable: isTemporary,
      message: `Such a call is served by ${branch.to.tool}, which is switched off ${isTemporary ? "for now" : "for good"}, so it was not run.`,
      hint: `${isTemporary ? "It may return, but do not retry at once." : "Do not retry."} Go on without it, or tell the user.`,
    });
  }

  /** That of the version which the branch leads to, or the one that leaves its tool with none served. */
  #killOf({ to }: Link): Kill | undefined {
    const route = this.routes.find(to);
    if (route === undefined || route.serving !== undefined) return undefined;
    const { row, owner } = route;
    if (row.killed !== undefined || owner.supported.length > 0) return row.killed;
    return [...owner.routes.values()].findLast((each) => each.row.killed !== undefined)?.row.killed;
  }
}

function removal({ from }: ValidCall, { to }: Link): Failed | undefined {
  const { removed } = to.entry;
  if (removed === undefined) return undefined;
  const message = `Such a call was served by ${to.tool}, which was removed, so it was not run.`;
  return failed("unknown_tool", from, { http_status: 410, message, hint: removed });
}
