// Stands between one client and one upstream. Only tools' lists, calls and results are rewritten.
import { isRecord, type Json } from "../../../../runtime/core/json.js";
import { ToolError } from "../../../../runtime/core/signals.js";
import {
  asMcpResult,
  INTERNAL_ERROR,
  INVALID_PARAMS,
  INVALID_REQUEST,
  McpProtocolError,
  TaskResults,
  Tasks,
  type Fields,
  type HeaderReader,
  type Id,
  type McpAnswer,
  type McpTool,
} from "../../../../runtime/integrations/mcp/index.js";
import { messageOf } from "../../../support/problem.js";
import { Announcer } from "./announcer.js";
import type { Forwarding, Front } from "./front.js";
import { ListWatch } from "./list-watch.js";
import {
  at,
  CANCELLED,
  envelopeOf,
  isId,
  isRequest,
  LIST_CHANGED,
  LISTEN,
  SUBSCRIPTION,
  type Answer,
  type Message,
  type Request,
  type SendOptions,
} from "./messages.js";
import type { Reviews } from "./reviews.js";
import { OwnRequests } from "./upstream-list.js";
import { nameOf } from "./verdict.js";

/** How often a call reads a list that keeps changing under it, before it is refused. */
const MOST_READINGS = 3;

export type GateParts = {
  reviews: Reviews;
  agent: string | undefined;
  intervalMs: number;
  timeoutMs: number;
  /** The upstream is an SDK server in this process, whose host handles subscriptions. */
  isInProcess: boolean;
  log: (line: string) => void;
  toClient: (message: Message, options?: SendOptions) => void;
  toUpstream: (message: Message, extra: unknown) => void;
};

/** A client's request that has no answer yet. `settle` is set once a call has gone upstream. */
type Open = {
  request: Request;
  isCancelled?: true;
  settle?: (answer: Message | undefined) => void;
};

export class Gate {
  readonly #open = new Map<Id, Open>();
  readonly #own: OwnRequests;
  readonly #watch: ListWatch;
  readonly #announcer: Announcer;
  readonly #tasks = new Tasks();
  readonly #taskResults = new TaskResults((taskId) => this.#tasks.finishOf(taskId));
  #hasTools = false;
  #isListening = false;

  constructor(private readonly parts: GateParts) {
    this.#own = new OwnRequests(parts.timeoutMs);
    this.#announcer = new Announcer(parts.toClient);
    this.#watch = new ListWatch({
      ...parts,
      own: this.#own,
      toUpstream: (message, extra) => {
        this.#listen(extra);
        parts.toUpstream(message, extra);
      },
      onChange: () =>
        void this.#announcer.announceIfChanged(this.#watch.latest, !this.#needsSubscription),
    });
  }

  fromClient(sent: Message, extra: unknown): void {
    const message = this.#taskResults.fromClient(sent);
    if (isRequest(message)) return this.#onRequest(message, extra);
    // With no id it would get no answer, but a server might still run it.
    if (message.method === "tools/call") return;
    const cancelled = message.method === CANCELLED && message.params?.requestId;
    if (isId(cancelled)) this.#cancel(cancelled);
    this.parts.toUpstream(message, extra);
    if (message.method === "notifications/initialized" && this.#hasTools)
      void this.#watch.refresh();
  }

  fromUpstream(message: Message, options: SendOptions | undefined): void {
    const { id, method, params } = message;
    if (method === undefined && isId(id)) return this.#onResponse(id, message, options);
    const subscription = at(params, "_meta", SUBSCRIPTION);
    if (method === LIST_CHANGED) {
      this.#watch.distrust();
      if (this.#watch.hasBegun) void this.#watch.refresh();
      if (subscription === undefined && this.#needsSubscription) return;
    }
    if (this.#own.owns(subscription)) return;
    const isOurs = this.#own.owns(options?.relatedRequestId);
    this.#toClient(message, isOurs ? undefined : options);
  }

  close(): void {
    this.#watch.close();
    this.#own.close();
    for (const id of this.#open.keys()) this.#cancel(id);
  }

  #toClient(message: Message, options?: SendOptions): void {
    this.parts.toClient(this.#taskResults.toClient(message), options);
  }

  /** Since revision 2026-07-28, list changes are sent only to those who subscribe. */
  get #needsSubscription(): boolean {
    return !this.parts.isInProcess && envelopeOf(this.#watch.origin?.message) !== undefined;
  }

  #listen(extra: unknown): void {
    if (this.#isListening || !this.#needsSubscription) return;
    this.#isListening = true;
    const _meta = envelopeOf(this.#watch.origin?.message);
    const params = { notifications: { toolsListChanged: true }, _meta };
    const id = this.#own.newId("listen");
    this.parts.toUpstream({ jsonrpc: "2.0", id, method: LISTEN, params }, extra);
  }

  #onRequest(request: Request, extra: unknown): void {
    const { id, method } = request;
    if (this.#open.has(id)) {
      const error = { code: INVALID_REQUEST, message: "A request with this id is still open." };
      return this.#toClient({ jsonrpc: "2.0", id, error });
    }
    const open: Open = { request };
    this.#open.set(id, open);
    this.#watch.origin = { message: request, extra };
    if (method === LISTEN) this.#announcer.subscribe(request);
    if (method !== "tools/call" && method !== "tools/list")
      return this.parts.toUpstream(request, extra);
    const answer = method === "tools/call" ? this.#call(open, extra) : this.#list(request, extra);
    answer.then(
      (answered) => this.#answer(open, answered),
      (error: unknown) =>
        this.#answer(open, { error: { code: INTERNAL_ERROR, message: messageOf(error) } }),
    );
  }

  #answer({ request: { id }, isCancelled }: Open, answer: Answer): void {
    if (isCancelled) return;
    this.#open.delete(id);
    this.#toClient({ jsonrpc: "2.0", id, ...answer });
  }

  #cancel(id: Id): void {
    const open = this.#open.get(id);
    if (open === undefined) return;
    this.#open.delete(id);
    this.#announcer.unsubscribe(id);
    open.isCancelled = true;
    open.settle?.(undefined);
  }

  #onResponse(id: Id, response: Message, options: SendOptions | undefined): void {
    if (this.#own.owns(id, "listen")) this.#isListening = false;
    if (this.#own.owns(id)) return this.#own.settle(id, response);
    // A late answer to a cancelled call is in the upstream's version, so it must not get through.
    const open = this.#open.get(id);
    if (open === undefined || open.request.method.startsWith("tools/"))
      return open?.settle?.(response);
    this.#open.delete(id);
    this.#announcer.unsubscribe(id);
    const { result } = response;
    const passed = result ? { ...response, result: this.#pass(open.request, result) } : response;
    this.#toClient(passed, options);
  }

  #pass({ method }: Request, result: Fields): Fields {
    const { capabilities } = result;
    if (method !== "initialize" || !isRecord(capabilities) || !isRecord(capabilities.tools))
      return result;
    this.#hasTools = true;
    // A kill changes the list, even if the upstream's never changes.
    const tools = { ...capabilities.tools, listChanged: true };
    return { ...result, capabilities: { ...capabilities, tools } };
  }

  async #list({ params }: Request, extra: unknown): Promise<Answer> {
    if (params?.cursor !== undefined) {
      const message = "Invalid cursor: the list has one page. Ask again with no cursor.";
      return { error: { code: INVALID_PARAMS, message } };
    }
    const reading = await this.#watch.read(
      isRecord(params?._meta) ? params._meta : undefined,
      extra,
    );
    if ("error" in reading) return reading;
    const tools = await reading.front.list();
    this.#announcer.remember(tools);
    return { result: { ...reading.firstPage, tools: inOrderOf(reading.tools, tools) } };
  }

  async #call(open: Open, extra: unknown): Promise<Answer> {
    const { id, params = {} } = open.request;
    const { name, arguments: sent } = params;
    if (typeof name !== "string" || !(sent === undefined || sent === null || isRecord(sent))) {
      const message = "A call needs a name, and its arguments must be an object.";
      return { error: { code: INVALID_PARAMS, message } };
    }
    const known = this.#watch.trusted;
    const context: Forwarding = {
      sent,
      forward: (tool, args) => this.#forward(open, extra, tool, args),
    };
    // Only the relay's HTTP front gives these, for a stateless request.
    const headers = at(extra, "headers") as HeaderReader | undefined;
    const callOn = (front: Front): Promise<McpAnswer> => {
      const args = sent ?? {};
      const error = headers && front.headers.mismatch(name, args as Json, headers);
      if (error) return Promise.resolve({ error });
      return front.tools.call({ name, arguments: args, id }, { context, agent: this.parts.agent });
    };

    let front = known ?? (await this.#trustedFront());
    if ("error" in front) return front;
    let answer = await callOn(front);
    // The upstream may have changed without saying so. This call has not gone to it, so nothing is repeated.
    if (known !== undefined && open.settle === undefined && !open.isCancelled) {
      await this.#watch.refresh();
      front = this.#watch.trusted ?? known;
      if (front !== known) answer = await callOn(front);
    }
    if ("error" in answer) return { error: answer.error };
    if (answer.finish) this.#tasks.add({ ...answer.result }, answer.finish);
    const isOwn = envelopeOf(open.request) !== undefined && !("resultType" in answer.result);
    return { result: isOwn ? { ...answer.result, resultType: "complete" } : { ...answer.result } };
  }

  async #trustedFront(): Promise<Front | Extract<Answer, { error: unknown }>> {
    let reason = "The upstream server's list keeps changing.";
    for (let count = 0; count < MOST_READINGS; count += 1) {
      const reading = await this.#watch.refresh();
      const front = this.#watch.trusted;
      if (front !== undefined) return front;
      if (!("error" in reading)) continue;
      reason = reading.error.message;
      break;
    }
    const message = `The call was not run, since the tool could not be checked. ${reason}`;
    return { error: { code: INTERNAL_ERROR, message, data: { retryable: true } } };
  }

  async #forward(open: Open, extra: unknown, name: string, args: unknown): Promise<unknown> {
    const { request } = open;
    const response = open.isCancelled
      ? undefined
      : await new Promise<Message | undefined>((settle) => {
          open.settle = settle;
          const params = {
            ...request.params,
            name,
            ...(args !== undefined && { arguments: args }),
          };
          this.parts.toUpstream({ ...request, params }, extra);
        });
    if (response === undefined) throw new ToolError("The call was cancelled.");
    const { result = {}, error } = response;
    if (error === undefined) return asMcpResult(result);
    throw new McpProtocolError(error.code, error.message, error.data);
  }
}

/** Under the `major` scheme, a listed name may end in a version that the upstream's lacks. */
function inOrderOf(upstream: unknown[], tools: McpTool[]): McpTool[] {
  const places = new Map(upstream.map((entry, place) => [nameOf(entry), place]));
  const placeOf = ({ name }: McpTool): number =>
    places.get(name) ?? places.get(name.replace(/_v\d+$/, "")) ?? upstream.length;
  return tools.toSorted((a, b) => placeOf(a) - placeOf(b));
}
