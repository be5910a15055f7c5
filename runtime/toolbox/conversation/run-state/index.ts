// Lets the rewriter of conversations work on a serialised RunState of OpenAI's Agents SDK, which holds
// each call several times over and keeps approvals apart from the calls.
import { failure } from "../../../call/result.js";
import { ToolpinError } from "../../../core/toolpin-error.js";
import { toReply } from "../../../providers/index.js";
import type { Fields, Place } from "../../../providers/stored/index.js";
import { withChanges, type Edit } from "../edits.js";
import { MOST_LEVELS } from "../find.js";
import { withAnswers } from "./answers.js";
import { withCopiesReplaced } from "./copies.js";
import { decisionOn, withDecisionsMoved } from "./decisions.js";
import { History } from "./history.js";
import {
  fieldsOf,
  isFunctionCall,
  isRunState,
  keyOf,
  mapFields,
  nestedState,
  pendingCalls,
  statesIn,
  type RunState,
} from "./shape.js";

type Outcome<Messages> = { messages: Messages; left: readonly { name: string }[] };

type IsMoved = (name: string) => boolean;

/**
 * Calls `rewrite` with a plain conversation in the place of each RunState, and carries its changes
 * back. `isMoved` says whether a name is that of a tool whose version changes.
 */
export function throughRunStates<Messages extends object, Rewrite extends Outcome<Messages>>(
  messages: Messages,
  isMoved: IsMoved,
  rewrite: (conversation: Messages) => Rewrite,
): Rewrite {
  const found = findRunStates(messages).map((one) => ({
    ...one,
    history: new History(statesIn(one.state)),
  }));
  if (found.length === 0) return rewrite(messages);
  const plain = found.map(({ at, state, history }) => ({ at, value: history.of(state) }));
  const outcome = rewrite(withValues(messages, plain));
  const leftNames = new Set(outcome.left.map(({ name }) => name));
  const restored = found.map(({ at, state, history }) => {
    const conversation = at.reduce<unknown>(
      (value, key) => Reflect.get(Object(value), key),
      outcome.messages,
    );
    const { rewritten, answers } = history.changesIn(conversation);
    const states = statesIn(state);
    const pending = states.flatMap(pendingCalls);
    // The SDK would answer a rejected call itself, but it may no longer find the tool.
    const rejections = pending.flatMap((one): [string, string][] => {
      const decided = leftNames.has(one.call.name) ? decisionOn(states, one) : undefined;
      return decided?.isApproved === false ? [[keyOf(one.call), decided.message]] : [];
    });
    const calls = rewritten.flatMap(([before, after]) =>
      isFunctionCall(before) && isFunctionCall(after) ? [[before, after] as const] : [],
    );
    const allAnswers = new Map([...answers, ...rejections]);
    const value = mapStates(state, conversation, (one, { originalInput, pendingInput }) => {
      const context = withDecisionsMoved(one.context, { isMoved, pending, calls });
      const answered = withAnswers({ ...one, context }, allAnswers, isMoved);
      return { ...withCopiesReplaced(answered, rewritten), originalInput, pendingInput };
    });
    return { at, value };
  });
  return { ...outcome, messages: withValues(outcome.messages, restored) };
}

const REMOVED = toReply(
  failure("unknown_tool", {
    message: "The tool was removed while this call was waiting, so the call was not run.",
    hint: "Use one of the other tools, or tell the user.",
  }),
);

/** Answers the pending calls to removed tools, since the SDK loads no state that needs a tool it lacks. */
export function withoutCallsTo(names: readonly string[], messages: object): object {
  if (names.length === 0) return messages;
  const isRemoved = (name: string): boolean => names.includes(name);
  const changes = findRunStates(messages).map(({ at, state }) => {
    const stranded = statesIn(state)
      .flatMap(pendingCalls)
      .filter(({ call }) => isRemoved(call.name));
    const answers = new Map(stranded.map(({ call }) => [keyOf(call), REMOVED.text]));
    return {
      at,
      value: mapStates(state, undefined, (one) => withAnswers(one, answers, isRemoved)),
    };
  });
  return withValues(messages, changes);
}

export function requireSerialised(messages: object): void {
  if (typeof Reflect.get(messages, "getInterruptions") !== "function") return;
  const message = "A RunState must be serialised first. Pass state.toJSON().";
  throw new ToolpinError("invalid_options", message);
}

function withValues<Messages>(
  messages: Messages,
  values: { at: Place; value: Fields }[],
): Messages {
  // Each value is made of JSON, and stands where a state stood.
  return withChanges(messages, values as Edit[]) as Messages;
}

/** Changes a state and those nested in it. Each is given with its part of `conversation`. */
function mapStates(
  state: RunState,
  conversation: unknown,
  change: (state: RunState, conversation: Fields) => Fields,
): Fields {
  const parts = fieldsOf(fieldsOf(conversation).pendingAgentToolRuns);
  const pendingAgentToolRuns = mapFields(state.pendingAgentToolRuns, (text, key) => {
    const nested = nestedState(text);
    return nested ? JSON.stringify(mapStates(nested, parts[key], change)) : text;
  });
  return { ...change(state, fieldsOf(conversation)), pendingAgentToolRuns };
}

/** Each as plain JSON: what the SDK's `toJSON` returns still holds live tools and agents. */
function findRunStates(messages: object): { at: Place; state: RunState }[] {
  const found: { at: Place; state: RunState }[] = [];
  const seen = new Set<unknown>();
  const visit = (value: unknown, at: Place): void => {
    if (typeof value !== "object" || value === null || ArrayBuffer.isView(value)) return;
    if (isRunState(value)) return void found.push({ at, state: JSON.parse(JSON.stringify(value)) });
    if (seen.has(value) || at.length > MOST_LEVELS) return;
    seen.add(value);
    requireSerialised(value);
    for (const [key, field] of Array.isArray(value) ? value.entries() : Object.entries(value))
      if (typeof field === "object") visit(field, [...at, key]);
  };
  visit(messages, []);
  return found;
}
