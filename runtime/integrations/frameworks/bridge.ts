// What every framework needs of a run.
import type { Format, ProjectTypes } from "../../core/catalog.js";
import { own } from "../../core/json.js";
import { contentAsText, mediaOf, type Content } from "../../providers/content.js";
import { FOR_REPLY, toReply, type Reply } from "../../providers/index.js";
import { replyBlocks } from "../../providers/replies/reply.js";
import type { ObjectSchema, ToolList } from "../../providers/tool-list.js";
import type { Run, Toolbox, ToolCall, ToolResult } from "../../toolbox/types.js";

export type FrameworkOptions<P extends ProjectTypes = ProjectTypes, Context = undefined> = {
  /** Passed to each handler. */
  context?: Context;
  /**
   * The run's toolbox, to serve the older names of the run's tools too, each in the version that it
   * means. Rules that the framework keeps by name, such as approvals, do not know those names.
   */
  olderNames?: Toolbox<P, Context>;
};

/** `context` is needed unless the handlers' context may be undefined. */
export type Trailing<P extends ProjectTypes, Context, More = unknown> = undefined extends Context
  ? [options?: NoInfer<FrameworkOptions<P, Context>> & More]
  : [options: NoInfer<FrameworkOptions<P, Context> & { context: Context }> & More];

export function bridgeTo<P extends ProjectTypes, Context, F extends Format>(
  run: Run<P, Context, F>,
  options: FrameworkOptions<P, Context> = {},
): Bridge {
  // Calls are untyped, so the project's types have nothing to check past this point.
  return new Bridge(run as unknown as AnyRun, options as unknown as AnyOptions);
}

type AnyRun = Run<ProjectTypes, unknown>;
type AnyOptions = FrameworkOptions<ProjectTypes, unknown>;

export class Bridge {
  constructor(
    private readonly run: AnyRun,
    private readonly options: AnyOptions,
  ) {}

  get format(): Format {
    return this.run.format;
  }

  get declarations(): Declaration[] {
    return declarationsOf(this.run.tools);
  }

  /** Whether the name is one of the toolbox's, pinned by this run or not. */
  owns(name: string): boolean {
    return this.run.prepare({ name }).tool !== undefined;
  }

  /** With `olderNames`: the name under which the run shows the tool that `name` leads to. */
  shownName(name: string): string | undefined {
    if (!this.options.olderNames?.has(name)) return undefined;
    const { tool } = this.#destination({ name });
    return tool === undefined ? undefined : own(this.run.names, tool);
  }

  /** `call.arguments` is JSON text or a value, as for `dispatch`. */
  async answer(
    call: ToolCall,
    signal?: AbortSignal,
  ): Promise<{ result: ToolResult; reply: Reply }> {
    const result = await this.#dispatch(call, signal);
    return { result, reply: toReply(result) };
  }

  #dispatch(call: ToolCall, signal: AbortSignal | undefined): Promise<ToolResult> {
    const { run } = this;
    const { context, olderNames } = this.options;
    const isShown = (): boolean => Object.values(run.names).includes(call.name);
    if (olderNames === undefined || isShown() || !this.#destination(call).isOlder) {
      return run.dispatch(call, { context, signal, ...FOR_REPLY });
    }
    const { scheme } = run.checkpoint();
    return olderNames.dispatch(call, { context, signal, scheme, agent: run.agent, ...FOR_REPLY });
  }

  /** The tool that a call leads to, and whether the run refuses it only for being older. */
  #destination(call: ToolCall): { tool?: string; isOlder: boolean } {
    const prepared = this.run.prepare(call);
    if (prepared.ok) return { tool: prepared.calledAs.tool, isOlder: false };
    const { error, tool, replaced_by, schema_version = Infinity } = prepared;
    if (error === "unknown_tool") {
      const isOlder = replaced_by !== undefined && Object.hasOwn(this.run.names, replaced_by);
      return { tool: replaced_by, isOlder };
    }
    const pin: unknown = Reflect.get(this.run.pins, tool ?? "");
    const isBeforePin = typeof pin === "number" && schema_version < pin;
    return { tool, isOlder: error === "unknown_schema_version" && isBeforePin };
  }
}

/** For arguments that a framework has parsed: `dispatch` would parse a string a second time. */
export function alreadyParsed(args: unknown): unknown {
  return typeof args === "string" ? JSON.stringify(args) : args;
}

/** One tool of a run, out of its provider's envelope. */
export type Declaration = {
  name: string;
  description?: string;
  schema: ObjectSchema;
  strict?: boolean;
};

/** A framework adds its own envelope, but the schemas stay as they were rendered for the provider. */
function declarationsOf(tools: ToolList<Format>): Declaration[] {
  return tools.flatMap((entry) => {
    if ("functionDeclarations" in entry) {
      return entry.functionDeclarations.map((tool) => declare(tool, tool.parametersJsonSchema));
    }
    if ("toolSpec" in entry) return declare(entry.toolSpec, entry.toolSpec.inputSchema.json);
    if ("function" in entry) return declare(entry.function, entry.function.parameters);
    if ("parameters" in entry) return declare(entry, entry.parameters);
    return declare(entry, "input_schema" in entry ? entry.input_schema : entry.inputSchema);
  });
}

function declare(tool: Omit<Declaration, "schema">, schema: ObjectSchema): Declaration {
  return { name: tool.name, description: tool.description, schema, strict: tool.strict };
}

/** What every provider that takes images in a result can read. */
const IMAGE_TYPES = ["image/png", "image/jpeg", "image/webp"];

type Block = Extract<Content, { type: "text" | "image" }>;

/** A reply as text and images, or undefined if it has no image and so can go as plain text. */
export function blocksWithImages(reply: Reply): Block[] | undefined {
  const blocks = replyBlocks(reply).map((block): Block => {
    const media = mediaOf(block);
    return media && IMAGE_TYPES.includes(media.mimeType)
      ? { type: "image", ...media }
      : { type: "text", text: contentAsText(block) };
  });
  return blocks.some(({ type }) => type === "image") ? blocks : undefined;
}
