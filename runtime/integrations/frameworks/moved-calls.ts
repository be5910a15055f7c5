// Serves the calls of a turn that was made before its run was migrated. LangGraph hands them to a
// resumed node as they were first made, and its kept questions and answers name them so too.
import { acceptArguments, Failed, readArguments, upgradeArguments } from "../../call/index.js";
import { failure, type CallFailure } from "../../call/result.js";
import { sameJson } from "../../core/json.js";
import { toReply } from "../../providers/index.js";
import type { Routes } from "../../toolbox/resolve/routes.js";
import type { Approved, Prepared, ToolCall } from "../../toolbox/types.js";
import { alreadyParsed, Bridge, type Decision, type FrameworkCall } from "./bridge.js";
import { isGraphPause } from "./host-exceptions.js";
import type { ParsedCall } from "./langchain-calls.js";

/** A call as it was made, and the same call in the run's present version. */
export type Move = { from: ParsedCall; to: ParsedCall };

/** Refuses each call that `moves` lacks, since its version is gone or not known. */
export class MovedBridge extends Bridge {
  readonly #present: Bridge;

  constructor(
    run: ConstructorParameters<typeof Bridge>[0],
    options: ConstructorParameters<typeof Bridge>[1],
    private readonly routes: Routes,
    private readonly moves: Move[],
  ) {
    super(run, options);
    this.#present = new Bridge(run, options, isGraphPause);
  }

  override owns(name: string): boolean {
    const isMoved = this.moves.some(({ from, to }) => from.name === name && to.name !== name);
    return isMoved || this.#present.owns(name);
  }

  override prepare(call: ToolCall): Prepared {
    const moved = this.#moved(call);
    return moved === undefined ? stale() : this.#present.prepare(moved);
  }

  override async answer(
    call: FrameworkCall,
    signal?: AbortSignal,
    decision?: Decision,
  ): ReturnType<Bridge["answer"]> {
    const moved = this.#moved(call);
    // A no stands, and must not become an invitation to send the call again.
    if (decision?.type === "refused") return this.#present.answer(moved ?? call, signal, decision);
    if (moved === undefined) return { result: stale(), reply: toReply(stale()) };
    if (decision?.type !== "prepared") return this.#present.answer(moved, signal, decision);
    const approved = this.#inNewestVersion(decision.approved);
    return this.#present.answer(moved, signal, { type: "prepared", approved });
  }

  #moved({ id, name, arguments: args }: ToolCall): ToolCall | undefined {
    const move = this.moves.find(
      ({ from }) => from.id === id && from.name === name && sameJson(from.args, args),
    );
    return move && { id, name: move.to.name, arguments: alreadyParsed(move.to.args) };
  }

  /** An approval that cannot be upgraded within its tool stays as it is, and `dispatch` refuses it. */
  #inNewestVersion(approved: Approved): Approved {
    const { tool, schema_version } = approved;
    const version = this.routes.tools.get(tool)?.routes.get(schema_version)?.linked;
    if (version === undefined) return approved;
    const read = readArguments(approved.arguments, undefined, version);
    const accepted = read instanceof Failed ? read : acceptArguments(version, read);
    const upgraded = accepted instanceof Failed ? accepted : upgradeArguments(accepted);
    if (upgraded instanceof Failed || upgraded.at.tool !== tool) return approved;
    return { tool, schema_version: upgraded.at.version, arguments: upgraded.args };
  }
}

function stale(): CallFailure {
  return failure("unknown_schema_version", {
    message: "This call was made for another version of the tool, so it was not run.",
    hint: "If it is still wanted, write it again for the tool as it is listed now. Fields and units may have changed.",
  });
}
