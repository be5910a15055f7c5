// A RunState as a conversation with one copy of each item, and what a rewrite changed in that.
import type { Fields } from "../../../providers/stored/index.js";
import type { Rewritten } from "./copies.js";
import { decisionOn } from "./decisions.js";
import {
  fieldsOf,
  isFunctionCall,
  isResult,
  keyOf,
  mapFields,
  nestedState,
  pendingCalls,
  recordsIn,
  type RunState,
} from "./shape.js";

export class History {
  /** By the `position` that each is given in the conversation. */
  readonly #items: Fields[] = [];

  /** `states` are all of one tree, since a caller's state holds the decisions on a nested one's calls. */
  constructor(private readonly states: readonly RunState[]) {}

  /** It has the state's own keys and indexes, so that a path in it means something to the user. */
  of(state: RunState): Fields {
    const pending = new Map(pendingCalls(state).map((one) => [keyOf(one.call), one]));
    const generatedItems = state.generatedItems.map(fieldsOf).map(({ type, rawItem }) => {
      if (!isFunctionCall(rawItem) && !isResult(rawItem)) return null;
      if (type === "tool_call_item" || type === "tool_call_output_item")
        return { ...rawItem, position: this.#items.push(rawItem) - 1 };
      const waiting = pending.get(keyOf(rawItem));
      const decided = waiting && decisionOn(this.states, waiting);
      return decided ? approvalParts(waiting.call.callId, decided.isApproved) : null;
    });
    const pendingAgentToolRuns = mapFields(state.pendingAgentToolRuns, (text) => {
      const nested = nestedState(text);
      return nested && this.of(nested);
    });
    const { originalInput, pendingInput } = state;
    return { originalInput, pendingInput, generatedItems, pendingAgentToolRuns };
  }

  /** `conversation` is what `of` gave, rewritten. `answers` has each new result's text by its call's key. */
  changesIn(conversation: unknown): { rewritten: Rewritten[]; answers: [string, string][] } {
    const { generatedItems, pendingAgentToolRuns } = fieldsOf(conversation);
    const nested = Object.values(fieldsOf(pendingAgentToolRuns)).map((one) => this.changesIn(one));
    const rewritten = nested.flatMap((changes) => changes.rewritten);
    const answers = nested.flatMap((changes) => changes.answers);
    const calls = new Map<unknown, Fields>();
    for (const { position, ...item } of recordsIn(generatedItems)) {
      const before = typeof position === "number" ? this.#items[position] : undefined;
      if (before === undefined) {
        answers.push([keyOf(calls.get(item.callId) ?? {}), String(fieldsOf(item.output).text)]);
        continue;
      }
      if (isFunctionCall(before)) calls.set(before.callId, before);
      if (keyOf(before) !== keyOf(item)) rewritten.push([before, item]);
    }
    return { rewritten, answers };
  }
}

/** The SDK has no item for a decision, so it is written as the AI SDK's, which the rewriter reads. */
function approvalParts(id: string, approved: boolean): Fields[] {
  return [
    { type: "tool-approval-request", approvalId: id, toolCallId: id },
    { type: "tool-approval-response", approvalId: id, approved },
  ];
}
