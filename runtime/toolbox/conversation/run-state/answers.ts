// Gives results to pending calls, so that the SDK neither asks about them nor runs them.
import type { Fields } from "../../../providers/stored/index.js";
import { fingerprintOf } from "./fingerprint.js";
import {
  fieldsOf,
  identityOf,
  isFunctionCall,
  keyOf,
  pendingCalls,
  recordsIn,
  type RunState,
} from "./shape.js";

/** The text of each call's result, by the call's key. */
export type Answers = ReadonlyMap<string, string>;

/** `isUnlisted` is for the names that the SDK may not find: it looks up even those of answered calls. */
export function withAnswers(
  given: RunState,
  answers: Answers,
  isUnlisted: (name: string) => boolean,
): RunState {
  const state = { ...given, generatedItems: [...given.generatedItems] };
  const waiting = new Set(pendingCalls(given).map(({ call }) => call));
  given.generatedItems.forEach((item, index) => {
    const { type, rawItem: call, agent } = fieldsOf(item);
    if (type !== "tool_call_item" || !isFunctionCall(call) || !waiting.has(call)) return;
    const text = answers.get(keyOf(call));
    if (text === undefined) return;
    const { name, callId, caller } = call;
    const result = { type: "function_call_result", name, callId, caller, status: "completed" };
    const rawItem = { ...result, output: { type: "text", text } };
    const end = state.generatedItems.push({
      type: "tool_call_output_item",
      rawItem,
      agent,
      output: text,
    });
    const fingerprint = fingerprintOf(call);
    const items = [{ generatedItemIndex: index }, { generatedItemIndex: end - 1 }];
    record(state, "completedToolInvocations", identityOf(agent), callId, fingerprint);
    record(state, "completedToolInvocationEvidence", identityOf(agent), callId, {
      fingerprint,
      items,
    });
  });
  return withoutSettledCalls(state, answers, isUnlisted);
}

/** In one of the tables that a state has from schema 1.18 on. */
function record(
  state: Fields,
  table: string,
  agent: unknown,
  callId: string,
  value: unknown,
): void {
  if (!(table in state)) return;
  const entries = recordsIn(state[table]);
  const own = entries.find(({ agentIdentity }) => agentIdentity === agent);
  const invocations = { ...fieldsOf(own?.invocations), [callId]: value };
  state[table] = [...entries.filter((one) => one !== own), { agentIdentity: agent, invocations }];
}

function withoutSettledCalls(
  given: RunState,
  answers: Answers,
  isUnlisted: (name: string) => boolean,
): RunState {
  const state = { ...given };
  const step = fieldsOf(state.currentStep);
  const asked = recordsIn(fieldsOf(step.data).interruptions);
  const interruptions = asked.filter(({ rawItem }) => !answers.has(keyOf(fieldsOf(rawItem))));
  if (interruptions.length < asked.length) {
    state.currentStep = { ...step, data: { ...fieldsOf(step.data), interruptions } };
    // It is optional, and cannot describe a response whose requests are no longer all open.
    delete state.currentResponseGeneratedItemOwnership;
  }
  const response = fieldsOf(state.lastProcessedResponse);
  const waiting = new Set(pendingCalls(state).map(({ call }) => call.callId));
  const runs = recordsIn(response.functions);
  const functions = runs.filter(
    ({ toolCall: call }) =>
      !isFunctionCall(call) || waiting.has(call.callId) || !isUnlisted(call.name),
  );
  if (functions.length < runs.length) state.lastProcessedResponse = { ...response, functions };
  return state;
}
