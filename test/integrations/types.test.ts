import { expect, test } from "vitest";
import { generateProject } from "./project.js";

test("each integration asks for the handlers' context, in its type", async () => {
  const project = await generateProject({
    "use.ts": `
import type { AIMessage } from "@langchain/core/messages";
import type { Server } from "@modelcontextprotocol/server";
import * as ai from "toolpin/ai";
import * as langchain from "toolpin/langchain";
import { serve } from "toolpin/mcp";
import { createToolbox, type Handlers } from "./generated/index.js";

declare const handlers: Handlers<{ user: string }>, plainHandlers: Handlers;
declare const server: Server, message: AIMessage;
const toolbox = createToolbox({ handlers });
const plain = createToolbox({ handlers: plainHandlers });
const run = await toolbox.start({ format: "anthropic" });

serve(server, plain);
serve(server, toolbox, { context: async ({ sessionId = "" }) => ({ user: sessionId }) });
// @ts-expect-error no context
serve(server, toolbox);
// @ts-expect-error no context
serve(server, toolbox, { scheme: "suffix" });
// @ts-expect-error the wrong context
serve(server, toolbox, { context: () => ({ user: 1 }) });
// @ts-expect-error a client could not say what it was shown
serve(server, plain, { scheme: "plain" });

ai.toTools(await plain.start());
ai.toTools(run, { context: { user: "ann" }, olderNames: toolbox });
// @ts-expect-error no context
ai.toTools(run);
// @ts-expect-error the wrong context
ai.toTools(run, { context: { user: 1 } });

langchain.toTools(await plain.start());
await langchain.respond(run, message, { context: { user: "ann" }, otherTools: "skip" });
// @ts-expect-error no context
langchain.toMiddleware(run, { olderNames: toolbox });
`,
  });
  expect(await project.tsc()).toEqual([]);
});
