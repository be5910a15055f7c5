export type ToolpinErrorCode =
  | "unknown_agent"
  | "pin_refused"
  | "unsupported_schema"
  | "bundle_expired"
  | "bundle_unavailable"
  | "invalid_checkpoint"
  | "invalid_routing"
  | "invalid_options"
  | "routing_unavailable"
  | "store_unavailable";

/** A pin that this deploy cannot serve. `reason` is a sentence, for people. */
export type UnservedPin = { tool: string; version: number; reason: string };

/**
 * A failure that the application must handle. A failed call is a result instead, never this.
 *
 * @example
 * const isTemporary = (error: unknown) =>
 *   error instanceof ToolpinError && error.code === "routing_unavailable";
 */
export class ToolpinError extends Error {
  override readonly name: string = "ToolpinError";
  /** When `resume` refuses a run for its pins: each one at fault. */
  declare readonly pins?: readonly UnservedPin[];

  constructor(
    readonly code: ToolpinErrorCode,
    message: string,
    options?: ErrorOptions & { pins?: readonly UnservedPin[] },
  ) {
    super(message, options);
    if (options?.pins !== undefined) this.pins = options.pins;
  }
}
