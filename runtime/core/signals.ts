// What adapters and handlers throw on purpose. They are recognised by a registered symbol, because
// `instanceof` fails when a process holds two copies of toolpin.
const SIGNAL: unique symbol = Symbol.for("toolpin.signal");

type Signal = "tool_error" | "refusal" | "todo";

/**
 * An expected failure in a handler. The call fails with `tool_error`, and the model is shown the
 * message and the hint. By default, the text of any other exception is hidden from the model.
 *
 * @example
 * throw new ToolError("There is no such order.", { hint: "Ask for the id on the receipt." });
 */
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

/**
 * In an adapter: this value has no form in the other version. In an upgrade, the call fails with
 * `schema_migration_failed`, no handler runs, and the model is shown `reason`. In a downgrade, the
 * call fails with `result_invalid`.
 *
 * @example
 * export function upgrade({ ids }: { ids: string[] }) {
 *   return ids.length === 1 ? { id: ids[0] } : refuse("Send one id in each call.");
 * }
 */
export function refuse(reason: string): never {
  throw Object.assign(new Error(reason), { [SIGNAL]: "refusal" });
}

/**
 * A decision that gen left open in a stub. It fails `tsc`, `check` and `publish` until you replace
 * it with the value, or with `refuse`.
 *
 * @example
 * // gen wrote: amount: todo("...")
 * export const upgrade = (args: { amount: number }) => ({ amount: Math.round(args.amount * 100) });
 */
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
