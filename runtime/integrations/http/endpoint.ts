import { SCHEMES, type Format, type ProjectTypes, type Scheme } from "../../core/catalog.js";
import { positive } from "../../core/time.js";
import { ToolpinError } from "../../core/toolpin-error.js";
import { internalsOf, type Internals } from "../../toolbox/internals.js";
import { choice } from "../../toolbox/options.js";
import type { Route } from "../../toolbox/resolve/routes.js";
import type { Toolbox, ToolResult } from "../../toolbox/types.js";
import { isRolledBack, withoutDeprecation } from "../servers/rollback.js";
import { DeprecationHeaders } from "./deprecation.js";
import { assumesUnversioned, offeredSchemes, queryOf, requireUnversionedMajors } from "./query.js";
import { readCall } from "./read-call.js";
import { json, problem, problemOf } from "./responses.js";

export type EndpointOptions = {
  /** For requests that name none. The project's by default. */
  format?: Format;
  /** The project's by default. In a stable project, a request cannot choose another. */
  scheme?: Scheme;
  /** Of a whole request body: 4 MiB. The toolbox's limits apply to the arguments in it. */
  maxBodyBytes?: number;
};

/** What the server says of a request's sender. This `agent` comes before the query's. */
type Sender = { context: unknown; agent: string | undefined };

/** A toolbox in HTTP's terms, for requests that the server has let in. */
export class Endpoint {
  readonly #internals: Internals;
  readonly #scheme: Scheme;
  readonly #offered: Scheme[];
  readonly #format: Format | undefined;
  readonly #maxBodyBytes: number;
  readonly #deprecation: DeprecationHeaders;

  constructor(
    private readonly toolbox: Toolbox<ProjectTypes, unknown>,
    { format, scheme = toolbox.scheme, maxBodyBytes = 4 * 1024 * 1024 }: EndpointOptions,
  ) {
    this.#internals = internalsOf(toolbox);
    this.#scheme = choice("scheme", scheme, SCHEMES);
    this.#offered = offeredSchemes(this.#internals.catalog, scheme);
    this.#deprecation = new DeprecationHeaders(scheme);
    this.#format = format;
    this.#maxBodyBytes = positive("maxBodyBytes", maxBodyBytes);
  }

  async answer(request: Request, sender: Sender): Promise<Response> {
    const { method } = request;
    try {
      if (method === "GET" || method === "HEAD") return await this.#list(request, sender);
      if (method === "POST") return await this.#call(request, sender);
      const allow = "GET, HEAD, POST";
      return problem(405, "method_not_allowed", "Use GET, HEAD or POST.", { allow });
    } catch (error) {
      if (error instanceof ToolpinError) return problemOf(error);
      throw error;
    }
  }

  /** Through a run, since that is what puts a bundle in the store for later requests to name. */
  async #list(request: Request, sender: Sender): Promise<Response> {
    const { toolbox } = this;
    const query = queryOf(request, this.#offered);
    const { bundle, strict, format = this.#format, scheme = this.#scheme } = query;
    const agent = sender.agent ?? query.agent;
    const options = { agent, format, scheme, strict };
    if (bundle === undefined && assumesUnversioned(this.#scheme, scheme)) {
      requireUnversionedMajors(scheme, this.#routesOf((await toolbox.list(options)).pins));
    }
    const run = await (bundle === undefined
      ? toolbox.start(options)
      : toolbox.resume(bundle, { agent }));
    await run.end();
    // A list of fixed versions ends with the first of them. The default list moves on instead.
    const isFixed = bundle !== undefined || agent !== undefined;
    const headers = this.#deprecation.of(isFixed ? this.#routesOf(run.pins) : []);
    return json({ bundle_id: run.bundleId, pins: run.pins, tools: run.tools }, 200, headers);
  }

  async #call(request: Request, sender: Sender): Promise<Response> {
    if (couldBeForged(request)) {
      return problem(415, "unsupported_media_type", "Send Content-Type: application/json.");
    }
    const call = await readCall(request, this.#maxBodyBytes);
    if ("ok" in call) return answer(call);
    const query = queryOf(request, this.#offered);
    const agent = sender.agent ?? query.agent;
    const options = { context: sender.context, signal: request.signal };
    if (query.bundle !== undefined) {
      const run = await this.toolbox.resume(query.bundle, { agent });
      return this.#answerWithDates(await run.dispatch(call, options).finally(run.end));
    }
    // `stable` answers the former scheme's names itself, and of those only the ones once listed.
    const scheme = this.#scheme === "stable" ? "stable" : (query.scheme ?? this.#scheme);
    const result = await this.toolbox.dispatch(call, { ...options, agent, scheme });
    return isRolledBack(this.#internals.routes, scheme, call.name, result)
      ? answer(withoutDeprecation(result))
      : this.#answerWithDates(result);
  }

  #answerWithDates(result: ToolResult): Response {
    const { tool = "", schema_version: version = 0 } = result;
    const route = this.#internals.routes.find({ tool, version });
    return answer(result, route && this.#deprecation.of([route]));
  }

  #routesOf(pins: object): Route[] {
    const { routes } = this.#internals;
    return Object.entries(pins).flatMap(([tool, version]) => routes.find({ tool, version }) ?? []);
  }
}

function answer(result: ToolResult, headers?: Record<string, string>): Response {
  return json(result, result.ok ? 200 : result.http_status, headers);
}

/** Another site's page can post a form, with the user's cookies, but not JSON without permission. */
function couldBeForged({ headers }: Request): boolean {
  const isJson = /^application\/json\s*(;|$)/i.test(headers.get("content-type") ?? "");
  return headers.has("origin") && !isJson;
}
