import { failure, type CallFailure } from "../call/index.js";
import { FORMATS, SCHEMES, type Format, type ProjectTypes, type Scheme } from "../core/catalog.js";
import { NotJson } from "../core/json-copy.js";
import { parseEnvelope } from "../core/json-text/read.js";
import { isRecord } from "../core/json.js";
import { quote } from "../core/text.js";
import { positive } from "../core/time.js";
import { ToolpinError, type ToolpinErrorCode } from "../core/toolpin-error.js";
import { choice } from "../toolbox/options.js";
import type { SentCall } from "../toolbox/resolve/resolver.js";
import { isBundleId } from "../toolbox/runs/checkpoint.js";
import type { Toolbox, ToolCall, ToolResult } from "../toolbox/types.js";

/** Gets whatever the host passes after the request, such as a Worker's `env`. */
type ContextOf<Context, Rest extends unknown[]> = (
  request: Request,
  ...rest: Rest
) => Context | Response | Promise<Context | Response>;

export type HttpOptions<Context, Rest extends unknown[] = unknown[]> = {
  /** Runs first, for every request. Return the handlers' context, or a `Response` to refuse. */
  context?: ContextOf<Context, Rest>;
  /** For requests that name none. The project's by default. */
  format?: Format;
  scheme?: Scheme;
  /** Of a whole request body: 4 MiB. The toolbox's limits apply to the arguments in it. */
  maxBodyBytes?: number;
};

type Trailing<Context, Rest extends unknown[]> = undefined extends Context
  ? [options?: HttpOptions<NoInfer<Context>, Rest>]
  : [options: HttpOptions<NoInfer<Context>, Rest> & { context: unknown }];

type AnyToolbox = Toolbox<ProjectTypes, unknown>;
type Defaults = Pick<HttpOptions<unknown>, "format" | "scheme">;
type Query = Defaults & { agent?: string; bundle?: string; strict?: boolean };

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

/** A Fetch-API handler to mount at any one path: GET lists a bundle, and POST dispatches a call. */
export function createHandler<P extends ProjectTypes, Context, Rest extends unknown[] = unknown[]>(
  toolbox: Toolbox<P, Context>,
  ...[given]: Trailing<Context, Rest>
): (request: Request, ...rest: Rest) => Promise<Response> {
  // Requests are untyped, so the project's types have nothing to check past this point.
  const untyped = toolbox as unknown as AnyToolbox;
  const options: HttpOptions<unknown, Rest> = given ?? {};
  const maxBodyBytes = positive("maxBodyBytes", options.maxBodyBytes ?? 4 * 1024 * 1024);
  return async (request, ...rest) => {
    const context = await options.context?.(request, ...rest);
    if (context instanceof Response) return context;
    try {
      if (request.method === "GET") return await list(untyped, request, options);
      if (request.method !== "POST") {
        return problem(405, "method_not_allowed", "Use GET or POST.", { allow: "GET, POST" });
      }
      if (couldBeForged(request)) {
        return problem(415, "unsupported_media_type", "Send Content-Type: application/json.");
      }
      const call = await readCall(request, maxBodyBytes);
      return answer("ok" in call ? call : await dispatch(untyped, request, call, context, options));
    } catch (error) {
      if (!(error instanceof ToolpinError)) throw error;
      // A store's error names its address, which is not the client's business.
      const isStore = error.code === "store_unavailable";
      const message = isStore ? "The store cannot be reached. Try again later." : error.message;
      return problem(STATUS[error.code], error.code, message);
    }
  };
}

function queryOf(request: Request, defaults: Defaults): Query {
  const query = new URL(request.url).searchParams;
  const pick = <T extends string>(name: string, allowed: readonly T[]): T | undefined => {
    const given = query.get(name);
    return given === null ? undefined : choice(name, given, allowed);
  };
  const strict = pick("strict", ["true", "false"]);
  return {
    agent: query.get("agent") ?? undefined,
    bundle: bundleIn(query),
    format: pick("format", FORMATS) ?? defaults.format,
    scheme: pick("scheme", SCHEMES) ?? defaults.scheme,
    strict: strict === undefined ? undefined : strict === "true",
  };
}

/** Other parameters may be the host's, but a call that lost its bundle could be read in another version. */
function bundleIn(query: URLSearchParams): string | undefined {
  const bundle = query.get("bundle") ?? undefined;
  const misspelt = ["bundle_id", "bundleId"].find((name) => query.has(name));
  if (bundle === undefined && misspelt !== undefined) {
    throw new ToolpinError("invalid_options", `The parameter is "bundle", not "${misspelt}".`);
  }
  if (bundle === undefined || isBundleId(bundle)) return bundle;
  const message = `bundle cannot be ${quote(bundle)}. Use the bundle_id that came with the list.`;
  throw new ToolpinError("invalid_checkpoint", message);
}

/** Through a run, since that is what puts a bundle in the store for later requests to name. */
async function list(toolbox: AnyToolbox, request: Request, defaults: Defaults): Promise<Response> {
  const { bundle, ...options } = queryOf(request, defaults);
  const run = await (bundle === undefined ? toolbox.start(options) : toolbox.resume(bundle));
  await run.end();
  return json({ bundle_id: run.bundleId, pins: run.pins, tools: run.tools }, 200);
}

async function dispatch(
  toolbox: AnyToolbox,
  request: Request,
  call: ToolCall,
  context: unknown,
  defaults: Defaults,
): Promise<ToolResult> {
  const { agent, bundle, scheme } = queryOf(request, defaults);
  const options = { context, signal: request.signal };
  if (bundle === undefined) return toolbox.dispatch(call, { ...options, agent, scheme });
  const run = await toolbox.resume(bundle, { agent });
  const result = await run.dispatch(call, options);
  await run.end();
  return result;
}

/** Another site's page can post a form, with the user's cookies, but not JSON without permission. */
function couldBeForged({ headers }: Request): boolean {
  const isJson = /^application\/json\s*(;|$)/i.test(headers.get("content-type") ?? "");
  return headers.has("origin") && !isJson;
}

function answer(result: ToolResult): Response {
  return json(result, result.ok ? 200 : result.http_status);
}

function problem(http_status: number, error: string, message: string, headers = {}): Response {
  return json({ ok: false, error, http_status, message }, http_status, headers);
}

function json(body: unknown, status: number, headers: Record<string, string> = {}): Response {
  return Response.json(body, { status, headers: { "cache-control": "no-store", ...headers } });
}

const CALL_FIELDS = ["name", "arguments", "schema_version", "id"];

async function readCall(request: Request, maxBytes: number): Promise<SentCall | CallFailure> {
  let body: unknown;
  try {
    const text = await readText(request, maxBytes);
    if (text === undefined) {
      const message = `The request is larger than ${maxBytes} bytes.`;
      return failure("arguments_too_large", { message, hint: "Send less in one call." });
    }
    body = parseEnvelope(text);
  } catch (thrown) {
    if (thrown instanceof NotJson) return notACall(thrown.message);
    return notACall("The request body is not JSON in UTF-8.");
  }
  if (!isRecord(body) || typeof body.name !== "string") return notACall("The call has no name.");
  // Misspelt, `arguments` would pass for a call with none, and `schema_version` for no version.
  if (Object.keys(body).some((key) => !CALL_FIELDS.includes(key))) {
    return notACall(`A call has no other fields than ${CALL_FIELDS.join(", ")}.`);
  }
  return {
    name: body.name,
    arguments: body.arguments,
    // `dispatch` refuses whatever is no version.
    schema_version: body.schema_version as number | undefined,
    versionHeader: request.headers.get("tool-schema-version") || undefined,
    id: typeof body.id === "string" || typeof body.id === "number" ? String(body.id) : undefined,
  };
}

/** Undefined as soon as the body is past the limit; the rest is not read. */
async function readText(request: Request, maxBytes: number): Promise<string | undefined> {
  const decoder = new TextDecoder("utf-8", { fatal: true });
  let text = "";
  let size = 0;
  for await (const chunk of request.body ?? []) {
    size += chunk.byteLength;
    if (size > maxBytes) return undefined;
    text += decoder.decode(chunk, { stream: true });
  }
  return text + decoder.decode();
}

function notACall(message: string): CallFailure {
  return failure("invalid_json", {
    message,
    hint: 'Send { "name": "...", "arguments": { ... } }.',
  });
}
