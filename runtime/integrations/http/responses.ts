import type { ToolpinError, ToolpinErrorCode } from "../../core/toolpin-error.js";

const STATUS: Record<ToolpinErrorCode, number> = {
  unknown_agent: 404,
  pin_refused: 409,
  unsupported_schema: 422,
  bundle_expired: 410,
  bundle_unavailable: 409,
  invalid_checkpoint: 400,
  invalid_routing: 500,
  invalid_options: 400,
  routing_unavailable: 503,
  store_unavailable: 503,
};

/** These errors' own messages may name a store's address or a file, which is not the client's business. */
const PUBLIC_MESSAGES: Partial<Record<ToolpinErrorCode, string>> = {
  routing_unavailable: "The server does not know yet which tools it may serve. Try again later.",
  store_unavailable: "The store cannot be reached. Try again later.",
};

export function json(body: unknown, status: number, headers?: Record<string, string>): Response {
  return Response.json(body, { status, headers: { "cache-control": "no-store", ...headers } });
}

export function problem(
  http_status: number,
  error: string,
  message: string,
  headers?: Record<string, string>,
): Response {
  const retryable = http_status === 503;
  return json({ ok: false, error, http_status, retryable, message }, http_status, headers);
}

export function problemOf({ code, message }: ToolpinError): Response {
  return problem(STATUS[code], code, PUBLIC_MESSAGES[code] ?? message);
}

/** The same response in the host's own class, since hosts such as Workers and Next.js take no other. */
export async function forHost(response: Response): Promise<Response> {
  if (isOwn(response)) return response;
  const { status, statusText, headers } = response;
  const body = await response.arrayBuffer();
  const init = { status, statusText, headers: [...headers] };
  return new Response(body.byteLength === 0 ? null : body, init);
}

function isOwn(response: unknown): boolean {
  return response instanceof Response;
}

/** The answer to HEAD: the status and headers of GET. */
export function withoutBody({ status, statusText, headers }: Response): Response {
  return new Response(null, { status, statusText, headers });
}
