import type { ProjectTypes } from "../core/catalog.js";
import type { Toolbox } from "../toolbox/types.js";
import { Endpoint, type EndpointOptions } from "./http/endpoint.js";
import { forHost, withoutBody } from "./http/responses.js";
import { declaredAgent } from "./servers/agent.js";
import { isResponse, throwIfRefusal } from "./servers/refusals.js";

/** Gets whatever the host passes after the request, such as a Worker's `env`. */
type ContextOf<Context, Rest extends unknown[]> = (
  request: Request,
  ...rest: Rest
) => Context | Response | Promise<Context | Response>;

type AgentOf<Context> = (
  request: Request,
  context: Context,
) => string | undefined | Promise<string | undefined>;

export type HttpOptions<Context, Rest extends unknown[] = unknown[]> = EndpointOptions & {
  /** Runs first, for every request. Return the handlers' context, or a `Response` to refuse. */
  context?: ContextOf<Context, Rest>;
  /**
   * An agent in agents.ts. The client then lists and calls only its tools, whatever the query says.
   *
   * @example
   * createHandler(toolbox, {
   *   agent: async (request) => ((await isStaff(request)) ? "support" : "research"),
   * });
   */
  agent?: string | AgentOf<Context>;
};

type Trailing<Context, Rest extends unknown[]> = undefined extends Context
  ? [options?: HttpOptions<NoInfer<Context>, Rest>]
  : [options: HttpOptions<NoInfer<Context>, Rest> & { context: unknown }];

/**
 * A Fetch-API handler to mount at any one path: GET lists a bundle, and POST dispatches a call. It
 * lets every request in, unless `context` refuses it.
 *
 * @example
 * const handler = createHandler(toolbox, { agent: "support" });
 * export default { fetch: handler };
 */
export function createHandler<P extends ProjectTypes, Context, Rest extends unknown[] = unknown[]>(
  toolbox: Toolbox<P, Context>,
  ...[given]: Trailing<Context, Rest>
): (request: Request, ...rest: Rest) => Promise<Response> {
  // Requests are untyped, so the project's types have nothing to check past this point.
  const options = (given ?? {}) as HttpOptions<unknown, Rest>;
  const endpoint = new Endpoint(toolbox as unknown as Toolbox<ProjectTypes, unknown>, options);
  const { agent } = options;
  if (typeof agent !== "function") declaredAgent(toolbox.agents, agent);

  async function answer(request: Request, rest: Rest): Promise<Response> {
    let context: unknown;
    let named: unknown;
    try {
      context = await options.context?.(request, ...rest);
      throwIfRefusal(context);
      named = typeof agent === "function" ? await agent(request, context) : agent;
    } catch (refusal) {
      if (isResponse(refusal)) return forHost(refusal);
      throw refusal;
    }
    return endpoint.answer(request, { context, agent: declaredAgent(toolbox.agents, named) });
  }

  return async (request, ...rest) => {
    const response = await answer(request, rest);
    return request.method === "HEAD" ? withoutBody(response) : response;
  };
}
