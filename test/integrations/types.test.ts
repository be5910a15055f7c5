import { cpSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { FORMATS } from "../../runtime/core/catalog.js";
import { repository } from "../support/scratch.js";
import { generateProject } from "./project.js";

const exported = `
import type { CallOptions, Limits, ModelCall, ToolboxEvent, ToolpinError } from "toolpin";
import { renamed } from "toolpin";
import * as ai from "toolpin/ai";
import * as langchain from "toolpin/langchain";
import { createToolbox, type Handlers } from "./generated/index.js";

export const changes = [renamed("a", "b")];
declare const handlers: Handlers, response: never, options: CallOptions, limits: Partial<Limits>;
export const toolbox = { ...createToolbox({ handlers, limits }) };
export const run = await toolbox.start();
export const result = await run.dispatch({ name: "act_v1" }, options);
export const parts = result.ok ? [result, result.warnings?.[0]?.code] : { ...result };
export const prepared = { ...run.prepare({ name: "act_v1" }) };
export const tools = [ai.toTools(run), langchain.toTools(run), langchain.toMiddleware(run)];
export const codeOf = (error: ToolpinError) => error.code;
export const callOf = (event: ToolboxEvent) => (event.type === "call" ? event : undefined);
const otherTools = (call: ModelCall) => call.namespace;
${FORMATS.map(
  (format, n) => `
export const run${n} = { ...(await toolbox.start({ format: "${format}" })) };
export const tools${n} = [...run${n}.tools];
export const messages${n} = await run${n}.respond(response, { otherTools });`,
).join("")}
`;

test("context is asked for in its type, and a library can export what it gets", async () => {
  const project = await generateProject({
    "exported.ts": exported,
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
  // Through a link, tsc would name any type by a path into the checkout.
  project.remove("node_modules/toolpin");
  for (const part of ["dist/runtime", "package.json"]) {
    cpSync(join(repository, part), project.path(`node_modules/toolpin/${part}`), {
      recursive: true,
    });
  }
  expect(await project.tsc({ declaration: true })).toEqual([]);
});
