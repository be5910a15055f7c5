// Puts rewritten calls and results in the place of every copy that a RunState holds of them.
import { isRecord } from "../../../core/json.js";
import type { Fields } from "../../../providers/stored/index.js";
import { fingerprintOf } from "./fingerprint.js";
import {
  fieldsOf,
  isFunctionCall,
  isResult,
  keyOf,
  mapFields,
  stateKeyOf,
  type RunState,
} from "./shape.js";

/** An item before and after. */
export type Rewritten = readonly [Fields, Fields];

/** What the application or the provider put in the state. */
const DATA = new Set(["context", "toolInput", "providerData", "customData", "outputInfo", "tool"]);

export function withCopiesReplaced(state: RunState, items: readonly Rewritten[]): RunState {
  const byKey = new Map(items.map(([before, after]) => [keyOf(before), after]));
  const fingerprints = new Map(
    items.flatMap(([before, after]) =>
      isFunctionCall(before) && isFunctionCall(after)
        ? [[before.callId + fingerprintOf(before), fingerprintOf(after)]]
        : [],
    ),
  );

  function replace(value: unknown): unknown {
    if (Array.isArray(value)) return value.map(replace);
    if (!isRecord(value)) return value;
    if (isFunctionCall(value) || isResult(value)) {
      const after = byKey.get(keyOf(value));
      if (after === undefined) return value;
      const body = isResult(value) ? "output" : "arguments";
      return { ...value, name: after.name, [body]: after[body] };
    }
    return followItem(value, replaceIn(value));
  }

  function replaceIn(holder: Fields): Fields {
    return mapFields(holder, (field, key) => {
      if (key === "invocations") return mapFields(field, rebind);
      return DATA.has(key) || (key === "output" && "rawItem" in holder) ? field : replace(field);
    });
  }

  function rebind(bound: unknown, callId: string): unknown {
    if (typeof bound === "string") return fingerprints.get(callId + bound) ?? bound;
    const evidence = replaceIn(fieldsOf(bound));
    return { ...evidence, fingerprint: rebind(String(evidence.fingerprint), callId) };
  }

  const generatedItems = state.generatedItems.map(replace);
  return { ...replaceIn(state), generatedItems, context: replaceIn(state.context) };
}

/** What holds a call repeats its name, and what holds a result repeats its text. */
function followItem(before: Fields, holder: Fields): Fields {
  const item = holder.rawItem ?? holder.toolCall;
  if (item === (before.rawItem ?? before.toolCall)) return holder;
  if (isResult(item)) return { ...holder, output: fieldsOf(item.output).text ?? holder.output };
  if (!isFunctionCall(item)) return holder;
  const { name } = item;
  return {
    ...holder,
    ...("toolName" in holder && { toolName: name }),
    ...("functionToolStateKey" in holder && { functionToolStateKey: stateKeyOf(name) }),
    ...("tool" in holder && { tool: { ...fieldsOf(holder.tool), name } }),
  };
}
