// Messages that LangChain's provider packages wrote, rewritten and given back to them.
import { ChatAnthropic } from "@langchain/anthropic";
import { load } from "@langchain/core/load";
import {
  AIMessage,
  coerceMessageLikeToMessage,
  HumanMessage,
  mapChatMessagesToStoredMessages,
  mapStoredMessagesToChatMessages,
  ToolMessage,
} from "@langchain/core/messages";
import { ChatGoogleGenerativeAI } from "@langchain/google-genai";
import { ChatOpenAI } from "@langchain/openai";
import { describe, expect, test } from "vitest";
import { respond } from "../../../dist/runtime/integrations/langchain.js";
import { scriptedProviders } from "../../integrations/scripted-providers.js";
import { payProject, REFUSED, throughJson, V1, V2 } from "./project.js";

const { runAt, migrate } = await payProject();
const { url, script, requests } = await scriptedProviders();

const common = { apiKey: "test", maxRetries: 0, model: "scripted" };
const openai = { ...common, configuration: { baseURL: url } };
const MODELS = {
  "OpenAI Chat": new ChatOpenAI(openai),
  "OpenAI Responses": new ChatOpenAI({ ...openai, useResponsesApi: true }),
  "standard content blocks": new ChatOpenAI({ ...openai, outputVersion: "v1" }),
  Anthropic: new ChatAnthropic({ ...common, anthropicApiUrl: url }),
  Gemini: new ChatGoogleGenerativeAI({ ...common, model: "gemini-2.5-pro", baseUrl: url }),
};

/** How messages are stored, and how they are opened again. */
const FORMS = {
  live: [(messages) => messages, (messages) => messages.map(coerceMessageLikeToMessage)],
  toJSON: [throughJson, (stored) => load(JSON.stringify(stored))],
  stored: [
    (messages) => throughJson(mapChatMessagesToStoredMessages(messages)),
    mapStoredMessagesToChatMessages,
  ],
};

async function streamed(model) {
  let whole;
  for await (const chunk of await model.stream("Go.")) whole = whole?.concat(chunk) ?? chunk;
  return whole;
}

const OLD_WORDS = /pay_v1|dollars|receipt/;

describe.each(Object.entries(MODELS))("%s", (_, model) => {
  describe.each([
    ["whole", () => model.invoke("Go.")],
    ["streamed", () => streamed(model)],
  ])("%s", (_, ask) => {
    test.each(Object.entries(FORMS))("every copy is rewritten: %s", async (_, [store, open]) => {
      script({ name: V1.name, text: JSON.stringify(V1.args) });
      const message = await ask();
      const answers = await respond(await runAt(1), message);
      const given = store([new HumanMessage("Go."), message, ...answers]);
      const before = JSON.stringify(given);
      const { messages, ...counts } = migrate(given);
      expect(counts).toEqual({ upgraded: 1, left: [] });
      expect(JSON.stringify(given)).toBe(before);
      expect(JSON.stringify(messages)).not.toMatch(OLD_WORDS);
      expect(messages.map(Object.getPrototypeOf)).toEqual(given.map(Object.getPrototypeOf));

      const opened = await open(messages);
      expect(JSON.stringify(opened.map(({ lc_kwargs }) => lc_kwargs))).not.toMatch(OLD_WORDS);
      expect(opened[1].tool_calls).toMatchObject([{ name: V2.name, args: V2.args }]);
      expect(opened[2].artifact).toMatchObject({ schema_version: 2, result: V2.result });
      script({});
      await model.invoke(opened);
      expect(JSON.stringify(requests)).toMatch(/pay_v2.*cents.*proof|cents.*pay_v2.*proof/);
    });
  });
});

const calling = ({ name, args }, rawArguments = JSON.stringify(args)) =>
  new AIMessage({
    content: "",
    tool_calls: [{ id: "a", name, args }],
    additional_kwargs: {
      tool_calls: [{ id: "a", type: "function", function: { name, arguments: rawArguments } }],
    },
  });

test("a copy that differs is rewritten from its own arguments, or else no copy is", () => {
  const [edited] = migrate([calling(V1, '{"dollars":9}')]).messages;
  expect(edited.toJSON()).toEqual(calling(V2, '{"cents":900}').toJSON());
  const cutOff = calling(V1, '{"dollars":2');
  const { messages, left } = migrate([cutOff]);
  expect(messages[0]).toBe(cutOff);
  expect(left).toMatchObject([{ path: "[0].tool_calls[0]", reason: "invalid" }]);
});

test.each(Object.entries(FORMS))(
  "a pending call with no newer form fails: %s",
  async (_, [store, open]) => {
    const [, answer] = await open(migrate(store([calling(REFUSED)])).messages);
    expect(answer).toBeInstanceOf(ToolMessage);
    expect(answer).toMatchObject({ tool_call_id: "a", status: "error" });
  },
);
