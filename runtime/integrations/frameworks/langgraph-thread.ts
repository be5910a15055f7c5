// A thread's run, which is kept in the graph's state and migrated whenever a node needs it.
import { AIMessage, ToolMessage, type BaseMessage } from "@langchain/core/messages";
import type { ProjectTypes } from "../../core/catalog.js";
import { isRecord, own } from "../../core/json.js";
import { quote } from "../../core/text.js";
import { ToolpinError } from "../../core/toolpin-error.js";
import { internalsOf } from "../../toolbox/internals.js";
import type { Checkpoint } from "../../toolbox/runs/checkpoint.js";
import type { Run, StartOptions, Toolbox } from "../../toolbox/types.js";
import { Bridge, type FrameworkOptions } from "./bridge.js";
import { isGraphPause } from "./host-exceptions.js";
import { MovedBridge, type Move } from "./moved-calls.js";

/** What toolpin keeps in a graph's state. */
export type ThreadRun = {
  checkpoint: Checkpoint;
  /** The ids of the messages whose calls were made before the run, in versions that are not known. */
  earlier?: string[];
};

export type ThreadState = { messages: BaseMessage[]; toolpin?: ThreadRun | undefined };

type AnyRun = Run<ProjectTypes, unknown>;

type Settings = Pick<FrameworkOptions<ProjectTypes, unknown>, "approve" | "context"> & {
  start: StartOptions;
  key: string | undefined;
  to: "newest" | undefined;
  neverStreamed: boolean | undefined;
  storedCheckpoint: () => unknown;
};

/** `messages` is the thread's own list unless `hasMoved`. */
type Opened = { bridge: Bridge; toolpin: ThreadRun; messages: BaseMessage[]; hasMoved: boolean };

export class Thread {
  constructor(
    private readonly toolbox: Toolbox<ProjectTypes, unknown>,
    private readonly state: ThreadState,
    private readonly settings: Settings,
  ) {}

  /** The run that the model is to be shown, with the conversation in that run's versions. */
  async forModel(): Promise<Opened> {
    const { messages } = this.state;
    const saved = await this.#saved();
    if (saved === undefined) {
      const run = await this.#start();
      const earlier = messages.filter(hasCalls).flatMap(({ id }) => id ?? []);
      const toolpin = { checkpoint: run.checkpoint(), ...(earlier.length > 0 && { earlier }) };
      return { bridge: this.#bridgeTo(run), toolpin, messages, hasMoved: false };
    }
    const earlier = new Set(saved.earlier);
    const first = messages.findLastIndex(({ id }) => id !== undefined && earlier.has(id)) + 1;
    const later = messages.slice(first);
    const ahead = resultsAhead(later, saved.checkpoint);
    const behind = later.filter((message) => !ahead.some((result) => result === message));
    const migrated = await this.#migrate(saved, behind, this.settings.to);
    const hasMoved = migrated.moved.length > 0;
    return {
      bridge: this.#bridgeTo(migrated.run),
      toolpin: { ...saved, checkpoint: migrated.run.checkpoint() },
      messages: hasMoved
        ? [...messages.slice(0, first), ...withResults(migrated.messages, ahead)]
        : messages,
      hasMoved,
    };
  }

  /**
   * What serves the calls of `message`. A turn's calls may run in several nodes at once, so none of
   * them stores the migration: the next `forModel` does.
   */
  async forCalls(message: AIMessage): Promise<Bridge> {
    const { routes } = internalsOf(this.toolbox);
    const saved = await this.#saved();
    if (saved === undefined || saved.earlier?.some((id) => id === message.id))
      return new MovedBridge(await this.#start(), this.settings, routes, []);
    const { run, moved, messages } = await this.#migrate(saved, [message]);
    if (moved.length === 0) return this.#bridgeTo(run);
    return new MovedBridge(run, this.settings, routes, movesOf(message, messages));
  }

  async #saved(): Promise<ThreadRun | undefined> {
    if (this.state.toolpin) return this.state.toolpin;
    // `migrate` checks it.
    const checkpoint = (await this.settings.storedCheckpoint()) as Checkpoint | null | undefined;
    return checkpoint ? { checkpoint } : undefined;
  }

  #start(): Promise<AnyRun> {
    const { start, key } = this.settings;
    return this.toolbox.start({ ...start, key });
  }

  async #migrate({ checkpoint }: ThreadRun, messages: BaseMessage[], to?: "newest") {
    const { key, start } = this.settings;
    const migrated = await this.toolbox.migrate(checkpoint, { messages, to, key });
    if (start.agent === undefined || start.agent === migrated.run.agent) return migrated;
    const owner = migrated.run.agent === undefined ? "no agent" : quote(migrated.run.agent);
    throw new ToolpinError(
      "invalid_options",
      `This thread's run was started for ${owner}, and this graph is for ${quote(start.agent)}. Give each agent a thread of its own, or a subgraph that does not share "toolpin" in its state.`,
    );
  }

  #bridgeTo(run: AnyRun): Bridge {
    return new Bridge(run, this.settings, isGraphPause);
  }
}

function hasCalls(message: BaseMessage): boolean {
  return AIMessage.isInstance(message) && (message.tool_calls ?? []).length > 0;
}

function movesOf({ tool_calls = [] }: AIMessage, [rewritten, ...answers]: BaseMessage[]): Move[] {
  if (!AIMessage.isInstance(rewritten)) return [];
  return tool_calls.flatMap((from, index) => {
    const to = rewritten.tool_calls?.[index];
    return to === undefined || answers.some((answer) => isResultOf(answer, from.id))
      ? []
      : { from, to };
  });
}

function isResultOf(message: BaseMessage, callId: string | undefined): boolean {
  return ToolMessage.isInstance(message) && message.tool_call_id === callId;
}

/** The last turn's results that came from `forCalls` in a new version, and must not be upgraded again. */
function resultsAhead(messages: BaseMessage[], { pins }: Checkpoint): ToolMessage[] {
  return messages
    .slice(messages.findLastIndex(hasCalls) + 1)
    .filter((message) => ToolMessage.isInstance(message))
    .filter(({ artifact }) => {
      if (!isRecord(artifact) || !isRecord(pins)) return false;
      const { tool, schema_version } = artifact;
      if (typeof tool !== "string" || typeof schema_version !== "number") return false;
      return schema_version !== own(pins, tool);
    });
}

/** Puts `results` back after the last turn's calls, under the names that those calls now have. */
function withResults(messages: BaseMessage[], results: ToolMessage[]): BaseMessage[] {
  const end = messages.findLastIndex(hasCalls) + 1;
  const turn = messages[end - 1];
  const calls = AIMessage.isInstance(turn) ? (turn.tool_calls ?? []) : [];
  const named = results.map((result) => {
    const { id, tool_call_id, status, content, artifact } = result;
    const name = calls.find((call) => call.id === tool_call_id)?.name ?? result.name;
    if (name === result.name) return result;
    return new ToolMessage({ id, tool_call_id, status, content, artifact, name });
  });
  const others = messages
    .slice(end)
    .filter((message) => !results.some((result) => isResultOf(message, result.tool_call_id)));
  return [...messages.slice(0, end), ...named, ...others];
}
