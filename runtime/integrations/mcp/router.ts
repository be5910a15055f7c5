// Answers `tools/list` and `tools/call` from a server's toolboxes, and then from its own tools.
import { isRecord } from "../../core/json.js";
import { ToolpinError } from "../../core/toolpin-error.js";
import { INTERNAL_ERROR, INVALID_PARAMS, type Fields } from "./json-rpc.js";
import { PROBE, runAsRegisteredTool, type CallHandlerWatch, type Run } from "./own-handler.js";
import {
  isUnhandled,
  isV2,
  type Handler,
  type Message,
  type SdkRequest,
  type Server,
} from "./sdk.js";
import type { ServedTools } from "./served-tools.js";
import { McpProtocolError } from "./tools.js";

/** Where a call is answered: in the server's handler, in one that stands for its fallback, or before either. */
export type Position = "handler" | "fallback" | "middleware";

export class ToolRouter {
  readonly served: [ServedTools, ...ServedTools[]];

  constructor(
    private readonly server: Server,
    private readonly watch: CallHandlerWatch,
    first: ServedTools,
  ) {
    this.served = [first];
  }

  ownerOf(name: unknown): ServedTools | undefined {
    return this.served.find((tools) => typeof name === "string" && tools.owns(name));
  }

  /** Whether a call can go straight to the server's own handler. */
  leavesAlone(name: unknown): boolean {
    return name !== PROBE && !this.ownerOf(name) && !this.served.some((each) => each.hasFilter);
  }

  async list(message: Message, request: SdkRequest, next: Handler): Promise<Fields> {
    const isFirstPage = message.params?.cursor === undefined;
    const page: Fields = await unlessUnhandled(next, message, request, () => {
      if (isFirstPage) return {};
      const problem = "Invalid cursor: the list has one page. Ask again with no cursor.";
      throw new McpProtocolError(INVALID_PARAMS, problem);
    });
    const tools: unknown[] = [];
    for (const each of isFirstPage ? this.served : []) tools.push(...(await each.list(request)));
    const listed: { name: string }[] = Array.isArray(page.tools) ? page.tools : [];
    for (const tool of listed) {
      if (!this.ownerOf(tool.name) && (await this.#allowsOwn(tool.name, request))) tools.push(tool);
    }
    // A shared cache must not give one caller's list to another.
    const hasCacheHints = "mcpReq" in request && request.mcpReq.envelope !== undefined;
    const isPrivate = hasCacheHints && this.served.some((each) => each.variesByCaller);
    return { ...page, tools, ...(isPrivate && { cacheScope: "private" }) };
  }

  async call(message: Message, request: SdkRequest, next: Handler, at: Position): Promise<Fields> {
    const { name, arguments: args = {}, task } = message.params ?? {};
    // Middleware runs before the SDK has checked the request.
    if (typeof name !== "string") throw new McpProtocolError(INVALID_PARAMS, "name must be text.");
    const tools = this.ownerOf(name);
    const run: Run = async (inner) => {
      if (!isRecord(args))
        throw new McpProtocolError(INVALID_PARAMS, "arguments must be an object.");
      const call = { name, arguments: args, wantsTask: task !== undefined };
      const result = await (tools ?? this.served[0]).call(call, inner);
      return this.server.projectCallToolResult?.(result, undefined) ?? result;
    };
    if (tools === undefined) {
      const unknownTool = (): Promise<Fields> => run(request);
      if (!(await this.#allowsOwn(name, request))) return unknownTool();
      return unlessUnhandled(next, message, request, unknownTool);
    }
    if (at === "handler") return run(request);
    const mayBeCarried = at === "middleware" && isV2(this.server) && this.watch.hasProbe;
    const holder =
      mayBeCarried || !tools.hasAuthorize
        ? await this.watch.holder(next, request).catch((cause: unknown) => this.#refuse(cause))
        : undefined;
    if (at === "fallback") return run(request);
    return mayBeCarried && holder === "registerTool"
      ? runAsRegisteredTool(run, next, request)
      : this.#runWithoutInputRounds(run, request);
  }

  async #allowsOwn(name: string, request: SdkRequest): Promise<boolean> {
    for (const tools of this.served) if (!(await tools.allows(name, request))) return false;
    return name !== PROBE;
  }

  /** Outside v2's handler nothing verifies `requestState`, and older clients would not be asked. */
  async #runWithoutInputRounds(run: Run, request: SdkRequest): Promise<Fields> {
    const hasState = "mcpReq" in request && request.mcpReq.requestState() !== undefined;
    const result = hasState ? undefined : await run(request);
    if (result !== undefined && result.resultType !== "input_required") return result;
    const problem = isV2(this.server)
      ? "To use inputRequired, call serve before you set the server's own tools/call handler."
      : "SDK v1 has no inputRequired. Ask with elicitInput, or use @modelcontextprotocol/server.";
    this.served[0].report(new ToolpinError("invalid_options", problem));
    const message = "The server is not set up to ask for input, so the call was not completed.";
    throw new McpProtocolError(INTERNAL_ERROR, message);
  }

  #refuse(cause: unknown): never {
    this.served[0].report(cause);
    const message = "The server is not set up to run this call, so nothing was done.";
    throw new McpProtocolError(INTERNAL_ERROR, message);
  }
}

/** The server may handle only one of the two methods, or have a fallback that is for others. */
async function unlessUnhandled(
  next: Handler,
  message: Message,
  request: SdkRequest,
  instead: () => Fields | Promise<Fields>,
): Promise<Fields> {
  try {
    return await next(message, request);
  } catch (error) {
    if (isUnhandled(error)) return instead();
    throw error;
  }
}
