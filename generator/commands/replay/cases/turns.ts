// Writes one conversation as Chat Completions messages, and makes a case of each assistant's turn.
import type { Exchange } from "../../../../runtime/operations/replay/index.js";
import { calledAs } from "../tally.js";
import { carry, resultOf, type Checked, type Expected, type Means } from "./calls.js";
import type { ChatMessage, ChatToolCall } from "./chat.js";
import type { Gap, Step } from "./content.js";
import type { Secrets } from "./secrets.js";

/** Why a turn is not a case. */
export type Skip =
  | "parallel"
  | "failed"
  | "invalid"
  | "other_tool"
  | "not_upgradable"
  | "unknown_version"
  | "secret"
  | "no_prompt"
  | "not_text"
  | "incomplete"
  | "repeated"
  | "conflicting";

export type Counts = {
  skipped: Record<Skip, number>;
  left_out: { reasoning: number; invalid_calls: number };
};

export function newCounts(): Counts {
  return {
    skipped: {
      parallel: 0,
      failed: 0,
      invalid: 0,
      other_tool: 0,
      not_upgradable: 0,
      unknown_version: 0,
      secret: 0,
      no_prompt: 0,
      not_text: 0,
      incomplete: 0,
      repeated: 0,
      conflicting: 0,
    },
    left_out: { reasoning: 0, invalid_calls: 0 },
  };
}

/** `turn` counts the assistant's turns, from 1. */
export type Cut = { turn: number; messages: ChatMessage[]; expect: Expected | null };

type Turn = { texts: string[]; calls: Checked[] };

export class TurnCutter {
  readonly #messages: ChatMessage[] = [];
  #turn: Turn = { texts: [], calls: [] };
  #turns = 0;
  #calls = 0;
  #hasPrompt = false;
  /** Why no later turn can be a case. */
  #gap: Skip | undefined;
  /** The tools of the invalid calls that were left out just before this turn. */
  #toCorrect: (string | undefined)[] = [];

  constructor(
    private readonly means: Means,
    private readonly secrets: Secrets,
    private readonly counts: Counts,
    private readonly onCase: (cut: Cut) => void,
  ) {}

  cut(steps: Step[], checked: (exchange: Exchange<unknown>) => Checked): void {
    for (const step of steps) {
      if (step.kind === "reasoning") this.counts.left_out.reasoning += 1;
      else if (step.kind === "gap") this.#lose(step);
      else if (step.kind === "call") this.#turn.calls.push(checked(step.exchange));
      else if (step.kind === "text") this.#say(step);
      else this.#endTurn();
    }
    this.#endTurn();
  }

  /** A turn that was whole before the gap is still a case. */
  #lose({ reason, role }: Gap): void {
    if (role !== undefined && role !== "assistant") this.#endTurn();
    this.#gap ??= reason;
  }

  #say({ role, text }: Extract<Step, { kind: "text" }>): void {
    const content = this.secrets.hideIn(text);
    // A UI message holds results, so text that follows one of its calls is the next turn.
    if (role !== "assistant" || this.#turn.calls.at(-1)?.exchange.call.result) this.#endTurn();
    if (role === "assistant") return void this.#turn.texts.push(content);
    if (role === "tool") return void (this.#gap ??= "incomplete");
    this.#toCorrect = [];
    this.#hasPrompt ||= role === "user";
    this.#append({ role, content });
  }

  /** Some chat templates refuse two messages of one role in a row. */
  #append(message: ChatMessage): void {
    const last = this.#messages.at(-1);
    if (last?.role !== message.role || typeof last.content !== "string")
      return void this.#messages.push(message);
    const texts = [last.content, message.content].filter((text) => typeof text === "string");
    this.#messages.splice(-1, 1, { ...message, content: texts.join("\n\n") });
  }

  #endTurn(): void {
    const turn = this.#turn;
    if (turn.texts.length + turn.calls.length === 0) return;
    this.#turn = { texts: [], calls: [] };
    this.#turns += 1;
    const carried = turn.calls.map((call) => ({
      checked: call,
      outcome: carry(call, this.secrets, this.means),
    }));
    const key = this.#keyOf(carried);
    if (typeof key === "string") this.counts.skipped[key] += 1;
    else this.onCase({ turn: this.#turns, messages: [...this.#messages], expect: key });
    if (this.#gap === undefined) this.#record(turn.texts, carried);
  }

  #keyOf(calls: Call[]): Expected | null | Skip {
    if (this.#gap !== undefined) return this.#gap;
    if (!this.#hasPrompt) return "no_prompt";
    // Any one of them would be a right first call, and a key holds only one.
    if (calls.length > 1) return "parallel";
    const [call] = calls;
    // What else follows an invalid call, such as an apology, answers an error that the case lacks.
    if (this.#toCorrect.length > 0 && !(call && this.#toCorrect.includes(toolOf(call))))
      return "invalid";
    if (this.#messages.at(-1)?.role === "assistant") return "no_prompt";
    if (call === undefined) return null;
    return typeof call.outcome === "string" ? call.outcome : call.outcome.key;
  }

  /** An invalid call has no form in any other version, so it is left out, with its result. */
  #record(texts: string[], calls: Call[]): void {
    const invalid = calls.filter(({ outcome }) => outcome === "invalid");
    this.counts.left_out.invalid_calls += invalid.length;
    this.#toCorrect = invalid.map(toolOf);
    if (invalid.length > 0 && invalid.length === calls.length) return;
    const made: ChatToolCall[] = [];
    const results: ChatMessage[] = [];
    for (const { checked, outcome } of calls) {
      if (outcome === "invalid") continue;
      if (typeof outcome === "string") return void (this.#gap = outcome);
      const result = resultOf(checked, this.secrets);
      if (typeof result === "string") return void (this.#gap = result);
      // Recorded ids may be missing or repeat, and Mistral takes only nine letters and digits.
      const id = `call${String((this.#calls += 1)).padStart(5, "0")}`;
      made.push({ id, type: "function", function: outcome.call });
      results.push({ role: "tool", tool_call_id: id, content: result.text });
    }
    const content = texts.length > 0 ? texts.join("\n\n") : null;
    this.#append({ role: "assistant", content, ...(made.length > 0 && { tool_calls: made }) });
    for (const result of results) this.#messages.push(result);
  }
}

type Call = { checked: Checked; outcome: ReturnType<typeof carry> };

function toolOf({ checked: { verdict } }: Call): string | undefined {
  return verdict && calledAs(verdict).tool;
}
