// Approval inside a LangGraph node. After an interrupt the node runs again from its start, perhaps
// in another deploy, and answers are matched to interrupts by their order alone. So the questions
// and each call's outcome are LangGraph tasks, whose results the checkpoint keeps, and a node's
// calls take their turns in the order in which they were made.
import type { AIMessage } from "@langchain/core/messages";
import { AsyncLocalStorageProviderSingleton } from "@langchain/core/singletons";
import { sameJson } from "../../core/json.js";
import { ToolpinError } from "../../core/toolpin-error.js";
import type { ToolCall } from "../../toolbox/types.js";
import type { Bridge, Decision } from "./bridge.js";
import { isForHost } from "./host-exceptions.js";
import { callsIn, messageAwaiting, type ParsedCall } from "./langchain-calls.js";
import { decisionsIn, requestFor, type Question } from "./langchain-review.js";

type LangGraph = typeof import("@langchain/langgraph");

/** What serves a call, once it is known what a person said of it, if one was asked. */
type Serve<Output> = (decision?: Decision) => Promise<Output>;

/** By the config that LangGraph makes for each run of a node. */
const nodes = new WeakMap<object, NodeRun>();

/** Serves `call`, which `message` made, after any approval that it needs. */
export function afterApproval<Output>(
  bridge: Bridge,
  call: ToolCall,
  message: AIMessage | undefined,
  serve: Serve<Output>,
): Promise<Output> {
  if (!bridge.hasRules) return serve();
  const config = nodeConfig();
  // Outside a graph nobody can be asked, and the bridge refuses what needs approval.
  if (config === undefined) return serve();
  const node = nodes.get(config) ?? new NodeRun();
  nodes.set(config, node);
  return node.enqueue(bridge, call, message, serve);
}

type Turn = {
  bridge: Bridge;
  message: AIMessage | undefined;
  questions: Question[];
  decisions?: Decision[];
};

class NodeRun {
  #queue: Promise<unknown> = Promise.resolve();
  readonly #started: Promise<unknown>[] = [];
  readonly #turns: Turn[] = [];

  /** Calls start in order and then run side by side. An interrupt stops all that come after it. */
  async enqueue<Output>(
    bridge: Bridge,
    call: ToolCall,
    message: AIMessage | undefined,
    serve: Serve<Output>,
  ): Promise<Output> {
    const start = this.#queue.then(async () => {
      const langgraph = await loadLangGraph();
      const turn = await this.#turnOf(langgraph, bridge, call, message);
      const decision = await this.#decisionOn(langgraph, call, turn);
      const outcome = langgraph.task(taskName("call", call), () => keep(serve(decision)))();
      this.#started.push(outcome.catch(() => {}));
      return { outcome };
    });
    this.#queue = start;
    const { outcome } = await start;
    const kept = await outcome;
    if ("served" in kept) return kept.served.output;
    throw new Error(kept.message, { cause: kept.cause });
  }

  async #turnOf(
    { task }: LangGraph,
    bridge: Bridge,
    call: ToolCall,
    message: AIMessage | undefined,
  ): Promise<Turn> {
    const known = this.#turns.find((turn) => turn.bridge === bridge && turn.message === message);
    if (known !== undefined && message !== undefined) return known;
    const { questions } = await task(taskName("check", call), async () => ({
      questions: await (message ? questionsIn(bridge, message) : questionsOn(bridge, [call])),
    }))();
    const turn = { bridge, message, questions };
    this.#turns.push(turn);
    return turn;
  }

  async #decisionOn(
    { interrupt }: LangGraph,
    call: ToolCall,
    turn: Turn,
  ): Promise<Decision | undefined> {
    const { questions } = turn;
    const asked = questions.filter((question) => question.call.id === call.id);
    if (asked.length === 0) return undefined;
    const [question, twin] = asked.filter((each) => isSameCall(each.call, call));
    if (question === undefined || twin !== undefined) {
      // Calls with no id share one, so this may be a call that does not ask at all.
      return call.id === undefined && question === undefined ? undefined : MISMATCHED;
    }
    if (turn.decisions === undefined) {
      // A call that is still running when the graph stops would not be kept, and would run again.
      await Promise.all(this.#started);
      turn.decisions = decisionsIn(interrupt(requestFor(questions)), questions);
    }
    return turn.decisions[questions.indexOf(question)];
  }
}

/** The output is nested, or a stream of messages would send it from the task and again from the node. */
type Kept<Output> = { served: { output: Output } } | { message: string; cause?: unknown };

/**
 * A task that throws fails the whole graph, even if its node catches the error.
 * Nothing is kept of it, so a call that threw for the host runs again when the graph is resumed.
 */
async function keep<Output>(serving: Promise<Output>): Promise<Kept<Output>> {
  try {
    return { served: { output: await serving } };
  } catch (error) {
    if (isForHost(error)) throw error;
    return error instanceof Error
      ? { message: error.message, cause: error.cause }
      : { message: String(error) };
  }
}

const MISMATCHED: Decision = {
  type: "refused",
  message:
    "This call needs approval, but it was changed after the model made it, or made twice under one id.",
};

function isSameCall(a: ToolCall, b: ToolCall): boolean {
  return a.name === b.name && sameJson(a.arguments, b.arguments);
}

/** Hand-written nodes, and the tool nodes of early LangGraph 1, pass no state to a tool. */
export async function messageInNodeInput(call: ParsedCall): Promise<AIMessage | undefined> {
  if (nodeConfig() === undefined) return undefined;
  const langgraph = await loadLangGraph().catch(() => undefined);
  return messageAwaiting(langgraph?.getCurrentTaskInput(), call);
}

function nodeConfig(): object | undefined {
  const config: object | undefined = AsyncLocalStorageProviderSingleton.getRunnableConfig();
  return config !== undefined && "interrupt" in config ? config : undefined;
}

const checking = new WeakMap<AIMessage, { bridge: Bridge; questions: Promise<Question[]> }>();

/**
 * `createAgent` gives each call a node of its own, and LangGraph hands one answer to every node that
 * waits. So each asks about the whole turn, in the same words, and takes its own decision.
 */
function questionsIn(bridge: Bridge, message: AIMessage): Promise<Question[]> {
  const underWay = checking.get(message);
  if (underWay?.bridge === bridge) return underWay.questions;
  const questions = questionsOn(bridge, callsIn(bridge, message)).finally(() =>
    checking.delete(message),
  );
  checking.set(message, { bridge, questions });
  return questions;
}

async function questionsOn(bridge: Bridge, calls: ToolCall[]): Promise<Question[]> {
  const checked = await Promise.all(
    calls.map(async (call) => ({ call, ...(await bridge.check(call)) })),
  );
  return checked.filter(({ asks }) => asks).map(({ call, prepared }) => ({ call, prepared }));
}

/** With the call's id in its name, a task is never given the kept result of another call. */
function taskName(step: string, { id = "" }: ToolCall): string {
  return `toolpin_${step}_${id.replaceAll(/[|:]/g, "_")}`;
}

let loading: Promise<LangGraph> | undefined;

/** Calls wait on one promise, and so go on in the order in which they came. */
function loadLangGraph(): Promise<LangGraph> {
  return (loading ??= importLangGraph());
}

async function importLangGraph(): Promise<LangGraph> {
  // Bundlers let a missing package pass only where its import is inside a `try`.
  try {
    return await import("@langchain/langgraph");
  } catch (cause) {
    const message = "approve needs LangGraph. Run npm install @langchain/langgraph.";
    throw new ToolpinError("invalid_options", message, { cause });
  }
}
