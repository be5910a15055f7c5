import { expect, test } from "vitest";
import { Scratch } from "../support/scratch.js";

const use = `
import { generateText, validateUIMessages } from "ai";
import type { InferUITools, LanguageModel, ToolSet, UIDataTypes, UIMessage } from "ai";
import type { Checkpoint, Run } from "toolpin";
import { prepareCall, toTools, type RunTools } from "toolpin/ai";
import * as langchain from "toolpin/langchain";
import { createToolbox, type Handlers, type Project } from "./generated/index.js";

declare const handlers: Handlers<{ user: string }>, model: LanguageModel;
const toolbox = createToolbox({ handlers });
const options = { context: { user: "ann" } };
const start = () => toolbox.start({ format: "anthropic" });

declare const typed: Checkpoint | undefined, column: unknown, text: string | null, messages: UIMessage[];
const run = typed ? await toolbox.resume(typed) : await start();
const tools = toTools(run, { ...options, approve: { pay: (args) => args.sum > 100 } });
toTools(text ? await toolbox.resume(JSON.parse(text)) : await start(), options);
const migrated = column ? await toolbox.migrate(column, { messages }) : { run: await start(), messages };
toTools(migrated.run, options);
migrated.messages satisfies UIMessage[];
langchain.toTools(run, options);
prepareCall(run, { toolName: "pay", input: {} });
// @ts-expect-error no context
toTools(run);
// @ts-expect-error a rule reads the newest version
toTools(run, { ...options, approve: { pay: (args) => args.amount > 1 } });

declare const untyped: Run, name: string;
toTools(untyped)[name];
const byName: ToolSet = tools;
byName[name];

type Message = UIMessage<unknown, UIDataTypes, InferUITools<typeof tools>>;
declare const message: Message;
export const same: UIMessage<unknown, UIDataTypes, InferUITools<RunTools<Project>>> = message;
await validateUIMessages<Message>({ messages: [message], tools });

for (const part of message.parts) {
  // @ts-expect-error no such tool
  if (part.type === "tool-pey") continue;
  // @ts-expect-error no such version
  if (part.type === "tool-pay_v3") continue;
  if (part.type === "tool-pay_v2" && part.state === "output-available") {
    part.input.sum satisfies number;
    part.output.result.receipt satisfies string;
  }
  if (part.type !== "tool-pay" || part.state !== "output-available") continue;
  part.input.to satisfies string;
  // @ts-expect-error a stored part may be in version 1
  part.input.sum;
  if ("sum" in part.input) {
    part.input.sum satisfies number;
    // @ts-expect-error the default is not filled in, and a strict run sends null
    part.input.memo satisfies string | undefined;
    part.input.memo satisfies string | null | undefined;
  }
  // @ts-expect-error only version 2 has a receipt
  part.output.result.receipt;
  if (part.output.schema_version === 2) part.output.result.receipt satisfies string;
}

const { staticToolResults } = await generateText({ model, tools, prompt: "Pay." });
for (const { toolName, output } of staticToolResults) {
  if (toolName === "pay") output.result.paid satisfies boolean;
}
`;

const graph = `
import { createAgent } from "langchain";
import { toMiddleware, toNodes } from "toolpin/langgraph";
import { createToolbox, type Handlers } from "./generated/index.js";

declare const handlers: Handlers<{ user: string }>;
const toolbox = createToolbox({ handlers });
const middleware = toMiddleware(toolbox, { approve: { pay: (args, { user }) => args.sum > user.length } });
const state = await createAgent({ model: "any", middleware: [middleware] }).invoke({ messages: [] });
state.toolpin?.checkpoint.run_id satisfies string | undefined;
// @ts-expect-error no such tool
toMiddleware(toolbox, { approve: { pey: true } });
// @ts-expect-error the wrong context
toNodes(toolbox, { context: () => ({ user: 1 }) });
`;

test("UI parts are typed by tool and version, and resume-or-start needs no cast", async () => {
  const project = new Scratch({ "use.ts": use, "graph.ts": graph });
  project.tool(
    "pay",
    `versions: {
      1: {
        input: Type.Object({ to: Type.String(), amount: Type.Integer() }),
        output: Type.Object({ paid: Type.Boolean() }),
      },
      2: {
        input: Type.Object({
          to: Type.String(),
          sum: Type.Integer(),
          memo: Type.Optional(Type.String({ default: "" })),
        }),
        output: Type.Object({ paid: Type.Boolean(), receipt: Type.String() }),
        changes: [renamed("amount", "sum")],
      },
    }`,
  );
  project.tool("balance", "versions: { 1: { input: Type.Object({}) } }");
  await project.must("gen");
  expect(await project.tsc()).toEqual([]);
});
