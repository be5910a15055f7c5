// What adapters and handlers throw on purpose. They are recognised by a registered symbol, because
// `instanceof` fails when a process holds two copies of toolpin.
const SIGNAL: unique symbol = Symbol.for("toolpin.signal");

type Signal = "tool_error" | "refusal" | "todo";

/** An expected failure in a handler. Its message, and its hint, are shown to the model. */
export class ToolError extends Error {
  override readonly name: string = "ToolError";
  readonly [SIGNAL]: Signal = "tool_error";
  readonly hint: string | undefined;
  readonly retryable: boolean;

  constructor(
    message: string,
    options: { hint?: string; retryable?: boolean; cause?: unknown } = {},
  ) {
    super(message, options);
    this.hint = options.hint;
    this.retryable = options.retryable ?? false;
  }
}

/** In an adapter: this payload has no form in the other version. The model is shown `reason`. */
export function refuse(reason: string): never {
  throw Object.assign(new Error(reason), { [SIGNAL]: "refusal" });
}

/** A decision left open in an adapter stub. It fails `tsc`, `check` and `publish` until replaced. */
export function todo(message: never): never {
  throw Object.assign(new Error(`Unfinished adapter: ${String(message)}`), { [SIGNAL]: "todo" });
}

function hasSignal(thrown: unknown, signal: Signal): boolean {
  return (
    typeof thrown === "object" && thrown !== null && SIGNAL in thrown && thrown[SIGNAL] === signal
  );
}

export function isToolError(thrown: unknown): thrown is ToolError {
  return hasSignal(thrown, "tool_error");
}

export function isRefusal(thrown: unknown): thrown is Error {
  return hasSignal(thrown, "refusal");
}

export function isTodo(thrown: unknown): thrown is Error {
  return hasSignal(thrown, "todo");
}
