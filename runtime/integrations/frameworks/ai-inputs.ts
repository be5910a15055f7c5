// The AI SDK gives `execute` one parsed call. Its input hooks show what `respond` also goes by: whether
// any arguments were streamed, and the response's other calls.
import type { ModelMessage, Tool } from "ai";
import type { CallFailure } from "../../call/result.js";
import { isRecord } from "../../core/json.js";
import { DEFAULT_LIMITS } from "../../core/limits.js";
import {
  findRepeats,
  noArguments,
  PROVIDERS,
  repeated,
  takesArguments,
  type FoundCall,
} from "../../providers/index.js";
import type { Bridge } from "./bridge.js";

type Hooks = Pick<Tool<unknown>, "onInputStart" | "onInputDelta" | "onInputAvailable">;

/** What one response has sent under one id. `startedAt` counts the inputs parsed before it began. */
type Sent = { startedAt: number; hasText: boolean; calls: FoundCall[] };

export class InputWatcher {
  /** The SDK gives every hook of one step the same array of messages. */
  readonly #steps = new WeakMap<ModelMessage[], Map<string, Sent>>();
  readonly #parsedAt = new WeakMap<object, number>();
  readonly #refusals = new WeakMap<object, CallFailure>();
  #parsed = 0;

  constructor(private readonly bridge: Bridge) {}

  /** Passes any JSON, so that the toolbox explains what is wrong with it. */
  readonly validate = (value: unknown): { success: true; value: unknown } => {
    if (isRecord(value)) this.#parsedAt.set(value, this.#parsed);
    this.#parsed += 1;
    return { success: true, value };
  };

  hooks(name: string): Hooks {
    return {
      onInputStart: ({ toolCallId, messages }) => {
        const sent = this.#sent(messages, toolCallId);
        sent.startedAt = this.#parsed;
        sent.hasText = false;
      },
      onInputDelta: ({ toolCallId, messages, inputTextDelta }) => {
        this.#sent(messages, toolCallId).hasText ||= inputTextDelta.trim() !== "";
      },
      onInputAvailable: ({ toolCallId, messages, input }) => {
        if (!isRecord(input)) return;
        const sent = this.#sent(messages, toolCallId);
        const call = { id: toolCallId, name, arguments: input };
        if (this.#lacksArguments(name, input, sent)) this.#refusals.set(input, noArguments());
        else if (findRepeats([...sent.calls, call]).has(call))
          this.#refusals.set(input, repeated());
        else if (sent.calls.length < DEFAULT_LIMITS.maxCalls) sent.calls.push(call);
      },
    };
  }

  /** Why the call with this very input must not run. */
  refusalOf(input: unknown): CallFailure | undefined {
    return isRecord(input) ? this.#refusals.get(input) : undefined;
  }

  /** Calls run once their response has ended, and a later one may use the same ids. */
  endStep(messages: ModelMessage[]): void {
    this.#steps.delete(messages);
  }

  #sent(messages: ModelMessage[], id: string): Sent {
    const step = this.#steps.get(messages) ?? new Map<string, Sent>();
    const sent = step.get(id) ?? { startedAt: Infinity, hasText: false, calls: [] };
    this.#steps.set(messages, step.set(id, sent));
    return sent;
  }

  /** Only in OpenAI's formats: Anthropic streams a whole `{}` as no text. */
  #lacksArguments(name: string, input: object, { startedAt, hasText }: Sent): boolean {
    const { bridge } = this;
    if (hasText || Object.keys(input).length > 0) return false;
    // `generateText` calls `onInputStart` too, but only after it has parsed the input.
    const isStreamed = startedAt <= (this.#parsedAt.get(input) ?? -1);
    if (!isStreamed || !PROVIDERS[bridge.format].inFrameworks.isOpenAi) return false;
    const shownName = bridge.shownName(name) ?? name;
    return takesArguments(bridge.declarations.find((tool) => tool.name === shownName)?.schema);
  }
}
