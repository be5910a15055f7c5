// Which of a handler's exceptions reach the host, and are not answered as a failure.
import { isToolError } from "../../core/signals.js";

/**
 * Given what a handler threw. `true` rethrows it, and counts it as a `handler_error`. `"pause"`
 * rethrows it and counts no error: it is how the host suspends work that it will run again.
 */
export type Rethrow = (error: unknown) => boolean | "pause";

/** What an integration knows to be its framework's way to pause, such as LangGraph's `interrupt()`. */
export type IsPause = (error: unknown) => boolean;

/** A `ToolError` is written for the model, so nobody is asked about it. */
export function howToRethrow(
  error: unknown,
  rethrow: Rethrow | undefined,
  isPause?: IsPause,
): boolean | "pause" {
  if (isToolError(error)) return false;
  try {
    const choice: unknown = isPause?.(error) ? "pause" : rethrow?.(error);
    return choice === "pause" ? choice : choice === true;
  } catch {
    // The exception is then answered as any other, and is still the cause in its event.
    return false;
  }
}
