// What a server's `context` may return in order to refuse. None of it must pass for a context.

/**
 * Whether `value` is a Fetch-API response, whoever made it. `instanceof` misses those of undici and
 * of other realms, and even `Response.json()` once @hono/node-server has replaced the global class.
 */
export function isResponse(value: unknown): value is Response {
  return (
    typeof value === "object" &&
    value !== null &&
    "arrayBuffer" in value &&
    "headers" in value &&
    "status" in value
  );
}

/** Whether `value` is an `Error`, of this realm or another. */
export function isError(value: unknown): value is Error {
  return value instanceof Error || Object.prototype.toString.call(value) === "[object Error]";
}
