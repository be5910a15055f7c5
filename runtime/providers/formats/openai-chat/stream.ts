import { ifList, reasonOtherThan } from "../../replies/dialect.js";
import { CallDeltas } from "./call-deltas.js";
import { NORMAL_ENDS, toolCallsOf } from "./response.js";

type Chunk = {
  choices: readonly {
    index?: number;
    finish_reason?: string | null;
    delta?: object | null;
  }[];
  usage?: { prompt_tokens: number; completion_tokens: number; total_tokens: number } | null;
};

type Choice = {
  /** `null` if the stream stopped before the model did. */
  finish_reason: string | null;
  message: {
    role: "assistant";
    content: string | null;
    tool_calls?: ReturnType<CallDeltas["calls"]>;
  };
};

type Assembled = { streamed: true; choices: [Choice, ...Choice[]]; usage?: Chunk["usage"] };

/** `function_call` is a copy of the call, which some servers send for older clients. */
const NOT_JOINED = ["role", "tool_calls", "function_call"];

export function assemble(chunks: readonly Chunk[]): Assembled | undefined {
  if (!chunks.some(({ choices }) => ifList(choices))) return undefined;
  const drafts = new Map<number, ChoiceDraft>();
  for (const choice of chunks.flatMap(({ choices }) => ifList(choices) ?? [])) {
    // A list of whole responses is no stream.
    if (!choice.delta && "message" in choice) return undefined;
    const index = choice.index ?? 0;
    const draft = drafts.get(index) ?? new ChoiceDraft();
    drafts.set(index, draft);
    draft.add(choice.delta ?? {}, choice.finish_reason || null);
  }
  const [first = new ChoiceDraft().toChoice(), ...others] = [...drafts]
    .toSorted(([a], [b]) => a - b)
    .map(([, draft]) => draft.toChoice());
  const usage = chunks.findLast((chunk) => chunk.usage)?.usage;
  return { streamed: true, choices: [first, ...others], ...(usage && { usage }) };
}

class ChoiceDraft {
  #reason: string | null = null;
  readonly #calls = new CallDeltas();
  /** `content`, `refusal`, and what servers add and want back, such as `reasoning_content`. */
  readonly #fields = new Map<string, unknown>();

  add(delta: object, reason: string | null): void {
    for (const [key, value] of Object.entries(delta)) {
      if (NOT_JOINED.includes(key) || value === null) continue;
      this.#fields.set(key, joined(this.#fields.get(key), value));
    }
    const calls = toolCallsOf(delta);
    for (const call of calls) this.#calls.add(call, reason !== null);
    // A proxy's closing `stop` does not undo `length`, and a call after `stop` needs its own end.
    const endedEarly = this.#reason !== null && reasonOtherThan(NORMAL_ENDS, this.#reason);
    if (!endedEarly && (reason !== null || calls.length > 0)) this.#reason = reason;
  }

  toChoice(): Choice {
    const calls = this.#calls.calls();
    return {
      finish_reason: this.#reason,
      message: {
        role: "assistant",
        content: null,
        ...Object.fromEntries(this.#fields),
        ...(calls.length > 0 && { tool_calls: calls }),
      },
    };
  }
}

/** Text and lists grow, and any other value replaces the last. The chunks are left as they were. */
function joined(before: unknown, added: unknown): unknown {
  if (typeof before === "string" && typeof added === "string") return before + added;
  if (!Array.isArray(added)) return added;
  const list: unknown[] = Array.isArray(before) ? before : [];
  for (const item of added) list.push(item);
  return list;
}
