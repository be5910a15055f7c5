// The tools, prompts and resources that the conformance suite's scenarios ask a server to have.
import { setTimeout as sleep } from "node:timers/promises";
import {
  completable,
  inputRequired,
  fromJsonSchema,
  McpServer,
  ResourceTemplate,
} from "@modelcontextprotocol/server";
import { z } from "zod";

const PNG =
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg==";
const WAV = "UklGRiYAAABXQVZFZm10IBAAAAABAAEAQB8AAAB9AAACABAAZGF0YQIAAAA=";

const text = (value) => ({ type: "text", text: value });
const image = { type: "image", data: PNG, mimeType: "image/png" };
const embedded = (uri) => ({
  type: "resource",
  resource: { uri, mimeType: "text/plain", text: "Embedded resource content for testing." },
});
const says = (value) => ({ content: [text(value)] });
const object = (properties, required) => ({
  type: "object",
  properties,
  ...(required && { required }),
});
const string = { type: "string" };

const form = (properties) => ({
  method: "elicitation/create",
  params: { message: "Please answer.", requestedSchema: object(properties) },
});
const sample = (prompt) => ({
  method: "sampling/createMessage",
  params: { messages: [{ role: "user", content: text(prompt) }], maxTokens: 100 },
});
const roots = { method: "roots/list", params: {} };
const nameForm = form({ name: string });

function verify(state) {
  if (!["state", "round 1", "round 2"].includes(state)) throw new Error("The state was changed.");
}

export function buildServer(notify) {
  const server = new McpServer(
    { name: "conformance", version: "1.0.0" },
    { capabilities: { logging: {}, resources: { subscribe: true } }, requestState: { verify } },
  );
  const tool = (name, run, schema = object({})) =>
    server.registerTool(
      name,
      { description: `The suite's ${name}.`, inputSchema: fromJsonSchema(schema) },
      (args, { mcpReq, http }) => run({ ...mcpReq, http }, args),
    );
  addContentTools(tool);
  addStreamingTools(tool);
  addAskingTools(tool);
  addInputRequiredTools(tool);
  addSchemaTools(tool);
  tool("test_trigger_tool_change", () => (notify.toolsChanged(), says("Announced.")));
  tool("test_trigger_prompt_change", () => (notify.promptsChanged(), says("Announced.")));
  addPrompts(server);
  addResources(server);
  return server;
}

function addContentTools(tool) {
  tool("test_simple_text", () => says("This is a simple text response for testing."));
  tool("test_image_content", () => ({ content: [image] }));
  tool("test_audio_content", () => ({
    content: [{ type: "audio", data: WAV, mimeType: "audio/wav" }],
  }));
  tool("test_embedded_resource", () => ({ content: [embedded("test://embedded-resource")] }));
  tool("test_multiple_content_types", () => ({
    content: [
      text("Multiple content types test:"),
      image,
      embedded("test://mixed-content-resource"),
    ],
  }));
  tool("test_error_handling", () => {
    throw new Error("This tool intentionally returns an error for testing");
  });
}

function addStreamingTools(tool) {
  async function logThrice(request) {
    for (const line of ["execution started", "processing data", "execution completed"]) {
      await request.log("info", `Tool ${line}`);
      await sleep(50);
    }
    return says("Logged.");
  }
  tool("test_tool_with_logging", logThrice);
  tool("test_logging_tool", logThrice);
  tool("test_tool_with_progress", async (request) => {
    const progressToken = request._meta?.progressToken;
    for (const progress of progressToken === undefined ? [] : [0, 50, 100]) {
      await request.notify({
        method: "notifications/progress",
        params: { progressToken, progress, total: 100 },
      });
      await sleep(50);
    }
    return says("Done.");
  });
  tool("test_reconnection", ({ http }) => {
    http.closeSSE?.();
    return sleep(100, says("Done."));
  });
}

/** Before 2026-07-28, a server asks the client with a request of its own. */
function addAskingTools(tool) {
  const ask = async (request, question) =>
    says(`Response: ${JSON.stringify(await request.send(question))}`);
  const titled = ["value1", "value2"].map((value) => ({ const: value, title: `The ${value}` }));
  const options = { ...string, enum: ["option1", "option2", "option3"] };

  tool(
    "test_sampling",
    (request, { prompt }) => ask(request, sample(prompt)),
    object({ prompt: string }, ["prompt"]),
  );
  tool(
    "test_elicitation",
    (request) => ask(request, form({ username: string, email: string })),
    object({ message: string }, ["message"]),
  );
  tool("test_elicitation_sep1034_defaults", (request) =>
    ask(
      request,
      form({
        name: { ...string, default: "John Doe" },
        age: { type: "integer", default: 30 },
        score: { type: "number", default: 95.5 },
        status: { ...string, enum: ["active", "inactive", "pending"], default: "active" },
        verified: { type: "boolean", default: true },
      }),
    ),
  );
  tool("test_elicitation_sep1330_enums", (request) =>
    ask(
      request,
      form({
        untitledSingle: options,
        titledSingle: { ...string, oneOf: titled },
        legacyEnum: { ...options, enumNames: ["One", "Two", "Three"] },
        untitledMulti: { type: "array", items: options },
        titledMulti: { type: "array", items: { anyOf: titled } },
      }),
    ),
  );
}

/** From 2026-07-28, it returns its questions, and the client calls again with the answers. */
function addInputRequiredTools(tool) {
  const needs = (inputRequests, requestState) => (request) => {
    return Object.keys(inputRequests).every((key) => request.inputResponses?.[key])
      ? says(`state-ok: ${JSON.stringify(request.inputResponses)}`)
      : inputRequired({ inputRequests, requestState });
  };
  const asking = (name, run) => tool(`test_input_required_result_${name}`, run);

  asking("elicitation", needs({ user_name: nameForm }));
  asking("sampling", needs({ capital_question: sample("What is the capital of France?") }));
  asking("list_roots", needs({ client_roots: roots }));
  asking("request_state", needs({ confirm: form({ ok: { type: "boolean" } }) }, "state"));
  asking("tampered_state", needs({ confirm: form({ ok: { type: "boolean" } }) }, "state"));
  asking(
    "multiple_inputs",
    needs({ user_name: nameForm, greeting: sample("Greet"), client_roots: roots }, "state"),
  );
  asking("capabilities", needs({ greeting: sample("Greet") }));
  asking("multi_round", (request) =>
    request.requestState() === undefined
      ? inputRequired({ inputRequests: { step1: nameForm }, requestState: "round 1" })
      : request.requestState() === "round 1"
        ? inputRequired({
            inputRequests: { step2: form({ color: string }) },
            requestState: "round 2",
          })
        : says("Done."),
  );
  tool("test_missing_capability", needs({ greeting: sample("Greet") }));
  tool("test_streaming_elicitation", needs({ user_name: nameForm }));
}

function addSchemaTools(tool) {
  const echo = (_, args) => says(JSON.stringify(args));
  tool(
    "test_custom_headers",
    echo,
    object({ region: { ...string, "x-mcp-header": "Region" } }, ["region"]),
  );
  tool("json_schema_2020_12_tool", echo, {
    $schema: "https://json-schema.org/draft/2020-12/schema",
    $defs: { address: { $anchor: "addressDef", ...object({ street: string, city: string }) } },
    ...object({
      name: string,
      address: { $ref: "#/$defs/address" },
      contactMethod: { ...string, enum: ["phone", "email"] },
      phone: string,
      email: string,
    }),
    allOf: [{ anyOf: [{ required: ["phone"] }, { required: ["email"] }] }],
    if: { properties: { contactMethod: { const: "phone" } }, required: ["contactMethod"] },
    // oxlint-disable-next-line unicorn/no-thenable -- a keyword of JSON Schema
    then: { required: ["phone"] },
    else: { required: ["email"] },
    additionalProperties: false,
  });
}

function addPrompts(server) {
  const messages = (...contents) => ({
    messages: contents.map((content) => ({ role: "user", content })),
  });
  const prompt = (name, get, shape) =>
    server.registerPrompt(
      name,
      { description: `The suite's ${name}.`, argsSchema: shape && z.object(shape) },
      get,
    );

  prompt("test_simple_prompt", () => messages(text("This is a simple prompt for testing.")));
  prompt("test_prompt_with_image", () => messages(image, text("Please analyze the image above.")));
  prompt(
    "test_prompt_with_arguments",
    ({ arg1, arg2 }) => messages(text(`Prompt with arguments: arg1='${arg1}', arg2='${arg2}'`)),
    { arg1: completable(z.string(), () => ["paris"]), arg2: z.string() },
  );
  prompt(
    "test_prompt_with_embedded_resource",
    ({ resourceUri }) => messages(embedded(resourceUri)),
    { resourceUri: z.string() },
  );
  prompt("test_input_required_result_prompt", ({ mcpReq }) =>
    mcpReq.inputResponses?.user_context
      ? messages(text("A prompt with context."))
      : inputRequired({ inputRequests: { user_context: form({ context: string }) } }),
  );
}

function addResources(server) {
  const resource = (name, where, read) =>
    server.registerResource(
      name,
      where,
      { description: `The suite's ${name}.` },
      (uri, values) => ({ contents: [{ uri: uri.href, ...read(values) }] }),
    );

  resource("text", "test://static-text", () => ({
    mimeType: "text/plain",
    text: "This is the content of the static text resource.",
  }));
  resource("binary", "test://static-binary", () => ({ mimeType: "image/png", blob: PNG }));
  resource(
    "template",
    new ResourceTemplate("test://template/{id}/data", { list: undefined }),
    ({ id }) => ({ mimeType: "application/json", text: JSON.stringify({ id }) }),
  );
  server.server.setRequestHandler("resources/subscribe", () => ({}));
  server.server.setRequestHandler("resources/unsubscribe", () => ({}));
}
