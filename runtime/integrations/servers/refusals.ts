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

/** Throws whatever `context` returned in order to refuse. */
export function throwIfRefusal(context: unknown): void {
  if (isResponse(context) || isError(context)) throw context;
  // `authorize` refuses with false, so a check that is written the same way must not let a call in.
  if (context === false) {
    throw new TypeError(
      "The server's context option returned false, so the request was refused. To refuse, return a Response. To give handlers a boolean, put it in an object.",
    );
  }
}

/** Whether `value` is an `Error`, of this realm or another. */
function isError(value: unknown): value is Error {
  return value instanceof Error || Object.prototype.toString.call(value) === "[object Error]";
}
