// The `@example`s of doc comments, as files that compile beside the example project.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { repository } from "../support/scratch.js";

/** An example shows no imports and no set-up. These are the names that any of them may use. */
const GLOBALS = `
import type * as toolpin from "toolpin";
import type * as generated from "./generated/index.js";
import type Anthropic from "@anthropic-ai/sdk";
declare global {
  type Project = generated.Project;
  type Pins = generated.Pins;
  const { createToolbox, catalog }: typeof generated;
  const { defineTool, defineAgents, withChanges, refuse, ToolError, ToolpinError }: typeof toolpin;
  const { renamed, renamedValues, backfilled, dropped }: typeof toolpin;
  const { converted, sameMeaning, returned, reused }: typeof toolpin;
  const { withContent, assembleResponse, sunset }: typeof toolpin;
  const { Type }: typeof import("@sinclair/typebox");
  const handlers: generated.Handlers, toolbox: toolpin.Toolbox<Project>, store: toolpin.Store;
  const run: toolpin.Run<Project, undefined, "anthropic">, call: toolpin.ToolCall;
  const checkpoint: unknown, askUser: (question: unknown) => Promise<boolean>;
  const anthropic: Anthropic, messages: Anthropic.MessageParam[], response: Anthropic.Message;
  const request: Pick<Anthropic.MessageCreateParams, "model" | "max_tokens" | "messages">;
}`;

const LANGCHAIN = `
  import { createAgent } from "langchain";
  declare const model: Required<import("@langchain/core/language_models/chat_models").BaseChatModel>;
  declare const messages: import("@langchain/core/messages").BaseMessage[];`;

/** More names, for the examples of the files whose paths match. */
const SCOPES: [RegExp, string][] = [
  [
    /\/(ai|ai-.*|rules)\.ts/,
    `import { generateText, stepCountIs, wrapLanguageModel } from "ai";
    import type * as ai from "ai";
    import type { InferUITools, UIDataTypes, UIMessage } from "ai";
    import { openai } from "@ai-sdk/openai";
    import { approvalResponse, prepareCall, rethrowFrom, stopReasonMiddleware, toTools } from "toolpin/ai";
    import type { ApprovalRules, RunTools } from "toolpin/ai";
    declare const messages: ai.ModelMessage[], tools: ai.ToolSet, model: ai.LanguageModel;
    declare const request: ai.ToolApprovalRequestOutput<ai.ToolSet>;`,
  ],
  [/langchain/, `${LANGCHAIN} import { respond, toMiddleware, toTools } from "toolpin/langchain";`],
  [
    /langgraph/,
    `${LANGCHAIN} import { MemorySaver, StateGraph } from "@langchain/langgraph";
    import { toMiddleware, toNodes, ToolpinAnnotation } from "toolpin/langgraph";`,
  ],
  [
    /agents/,
    `import { Agent, OpenAIResponsesModel, type Model } from "@openai/agents";
    import { toTools, withStopReasons } from "toolpin/openai-agents";
    declare const model: Model, client: ConstructorParameters<typeof OpenAIResponsesModel>[0];`,
  ],
  [
    /mcp|proxy/,
    `import { McpServer } from "@modelcontextprotocol/server";
    import { StdioServerTransport } from "@modelcontextprotocol/server/stdio";
    import { serve } from "toolpin/mcp";
    import { createProxy } from "toolpin/proxy";
    declare const server: McpServer;`,
  ],
  [
    /http/,
    `import { createHandler } from "toolpin/http";
    declare const isStaff: (request: Request) => Promise<boolean>;`,
  ],
  [/file/, `import { routingFile } from "toolpin/file";`],
  [/otel/, `import { openTelemetry } from "toolpin/otel";`],
  [/redis/, `import { redisStore } from "toolpin/redis";`],
  [/sqlite/, `import { sqliteStore } from "toolpin/sqlite";`],
  [/replay/, `import { upgradeConversation } from "toolpin/replay";`],
];

export type HoverExample = { file: string; line: number; code: string };

export const hoverExamples: HoverExample[] = ["runtime", "generator", "generated"]
  .flatMap((folder) =>
    readdirSync(join(repository, folder), { recursive: true, encoding: "utf8" })
      .filter((file) => file.endsWith(".ts"))
      .map((file) => `${folder}/${file.replaceAll("\\", "/")}`),
  )
  // The other generated files show a tool's own example calls.
  .filter((file) => !file.startsWith("generated/") || file === "generated/index.ts")
  .flatMap((file) => {
    const text = readFileSync(join(repository, file), "utf8");
    return [...text.matchAll(/^ +\* @example\r?\n([^]*?)^ +\*\//gm)].map(({ 1: lines, index }) => ({
      file,
      line: text.slice(0, index).split("\n").length,
      code: (lines ?? "").replace(/^ +\* ?/gm, ""),
    }));
  });

export function hoverExampleFiles(): Record<string, string> {
  const files = hoverExamples.map(({ file, line, code }) => {
    const scope = SCOPES.find(([path]) => path.test(file))?.[1] ?? "";
    // A block lets an example declare a name that its scope has too.
    const body = /^export /m.test(code) ? code : `{\n${code}}`;
    return [`${file.replace(/\W/g, "_")}_line_${line}.ts`, `${scope}\n${body}\nexport {};\n`];
  });
  return { "hover-globals.d.ts": GLOBALS, ...Object.fromEntries(files) };
}
