import { createServer } from "node:http";
import { text } from "node:stream/consumers";

/** A model on loopback. `answer` gives calls as `[name, arguments]`, text, an HTTP status, or `{ status, body }`. */
export async function chatServer(answer) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const body = JSON.parse(await text(request));
    requests.push(body);
    const tools = Object.fromEntries(body.tools.map((tool) => [tool.function.name, tool.function]));
    const prompt = body.messages.findLast(({ role }) => role === "user").content;
    const given = answer({ ...body, tools, prompt, isRetry: body.messages.at(-1).role === "tool" });
    response.setHeader("content-type", "application/json");
    if (typeof given === "number") {
      response.statusCode = given;
      return response.end('{"error":{"message":"The prompt is too long."}}');
    }
    if (given.body !== undefined) {
      response.statusCode = given.status;
      return response.end(JSON.stringify(given.body));
    }
    const isText = typeof given === "string";
    const tool_calls = isText
      ? undefined
      : (Array.isArray(given[0]) ? given : [given]).map(([name, args], index) => ({
          id: `call_${index}`,
          type: "function",
          function: { name, arguments: typeof args === "string" ? args : JSON.stringify(args) },
        }));
    const message = { role: "assistant", content: isText ? given : null, tool_calls };
    response.end(
      JSON.stringify({
        object: "chat.completion",
        choices: [{ index: 0, message, finish_reason: isText ? "stop" : "tool_calls" }],
        usage: { prompt_tokens: JSON.stringify(body.tools).length, completion_tokens: 7 },
      }),
    );
  });
  await new Promise<void>((listening) => server.listen(0, "127.0.0.1", listening));
  const { port } = server.address() as { port: number };
  const close = () => server.close().closeAllConnections();
  return { requests, close, flags: ["--url", `http://127.0.0.1:${port}/v1`, "--model", "mock"] };
}
