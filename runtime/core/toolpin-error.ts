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

/** A failure that the application must handle. A failed call is a result instead, never this. */
export class ToolpinError extends Error {
  override readonly name: string = "ToolpinError";

  constructor(
    readonly code: ToolpinErrorCode,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}
