// A server on loopback that answers as each provider does, for the frameworks' real packages.
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { afterAll } from "vitest";
import { Scratch } from "../support/scratch.js";
import { withContent } from "../../dist/runtime/index.js";
import { PIXEL } from "./project.js";

const usage = { input_tokens: 1, output_tokens: 1, total_tokens: 2 };
const halves = (text) => (text === "" ? [] : [text.slice(0, 12), text.slice(12)].filter(Boolean));

/** Each takes a turn, `{ name, text, reason }` or `{}` for "Done.", and gives it whole and as events. */
const WIRES = {
  "/chat/completions"({ name, text, reason = name ? "tool_calls" : "stop" }) {
    const head = { id: "r1", model: "m", created: 1 };
    const call = (args) => ({ id: "c1", type: "function", function: { name, arguments: args } });
    const saying = (calls) => ({ role: "assistant", content: name ? null : "Done.", ...calls });
    const chunk = (delta, finish_reason = null) => ({
      ...head,
      choices: [{ index: 0, delta, finish_reason }],
    });
    const message = saying(name && { tool_calls: [call(text)] });
    return {
      whole: { ...head, choices: [{ index: 0, message, finish_reason: reason }] },
      events: [
        chunk(saying(name && { tool_calls: [{ index: 0, ...call("") }] })),
        ...halves(text).map((piece) =>
          chunk({ tool_calls: [{ index: 0, function: { arguments: piece } }] }),
        ),
        chunk({}, reason),
      ],
    };
  },

  "/responses"({ name, text, reason, copies = 1 }) {
    const status = reason ? "incomplete" : "completed";
    const content = [{ type: "output_text", text: "Done.", annotations: [] }];
    const item = name
      ? { type: "function_call", id: "fc1", call_id: "c1", name, arguments: text, status }
      : { type: "message", id: "m1", role: "assistant", content, status };
    const head = { id: name ? "r1" : "r2", object: "response", model: "m", created_at: 1 };
    const incomplete_details = reason ? { reason } : null;
    const whole = { ...head, status, incomplete_details, output: Array(copies).fill(item), usage };
    const at = { output_index: 0, item_id: item.id };
    const begun = { ...item, arguments: "", status: "in_progress" };
    return {
      whole,
      events: [
        { type: "response.created", response: { ...head, status: "in_progress", output: [] } },
        { type: "response.output_item.added", ...at, item: begun },
        ...halves(text).map((delta) => ({
          type: "response.function_call_arguments.delta",
          ...at,
          delta,
        })),
        ...Array(copies).fill({ type: "response.output_item.done", ...at, item }),
        { type: `response.${status}`, response: whole },
      ],
    };
  },

  "/messages"({ name, text, reason = name ? "tool_use" : "end_turn" }) {
    const head = { id: name ? "r1" : "r2", type: "message", role: "assistant", model: "m", usage };
    const block = name ? { type: "tool_use", id: "c1", name } : { type: "text", text: "Done." };
    return {
      get whole() {
        const content = [{ ...block, input: JSON.parse(text || "{}") }];
        return { ...head, content, stop_reason: reason };
      },
      events: [
        { type: "message_start", message: { ...head, content: [], stop_reason: null } },
        { type: "content_block_start", index: 0, content_block: { ...block, input: {} } },
        ...halves(text).map((partial_json) => ({
          type: "content_block_delta",
          index: 0,
          delta: { type: "input_json_delta", partial_json },
        })),
        { type: "content_block_stop", index: 0 },
        { type: "message_delta", delta: { stop_reason: reason }, usage },
        { type: "message_stop" },
      ],
    };
  },

  "/models/"({ name, text, reason = "STOP" }) {
    const part = name
      ? { functionCall: { name, args: JSON.parse(text || "{}") } }
      : { text: "Done." };
    const saying = (parts, finishReason) => ({
      candidates: [{ index: 0, content: { role: "model", parts }, finishReason }],
      usageMetadata: { promptTokenCount: 1, candidatesTokenCount: 1, totalTokenCount: 2 },
    });
    return {
      whole: saying([part], reason),
      events: [saying([part]), saying([{ text: "" }], reason)],
    };
  },
};

/**
 * `script(turn)` sets the next answer; later requests get "Done.". A turn's `keep` is how many of a
 * stream's events are sent before it closes. `copies` repeats a call of Responses.
 * `requests` holds the bodies since the last `script`.
 */
export async function scriptedProviders() {
  const requests = [];
  let next;
  const server = createServer(async (request, response) => {
    const body = await json(request);
    requests.push(body);
    const turn = { text: "", ...next };
    next = undefined;
    const [, wire] = Object.entries(WIRES).find(([path]) => request.url.includes(path));
    const answer = wire(turn);
    if (!body.stream && !request.url.includes("alt=sse")) {
      response.setHeader("content-type", "application/json").end(JSON.stringify(answer.whole));
      return;
    }
    const lines = answer.events
      .slice(0, turn.keep)
      .map(
        (event) =>
          `${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`,
      );
    response.setHeader("content-type", "text/event-stream").end(lines.join(""));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  afterAll(() => server.close().closeAllConnections());
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    requests,
    script: (turn) => {
      next = turn;
      requests.length = 0;
    },
  };
}

export const WHOLE = { name: "clean_v1", text: '{"path":"/tmp/cache"}' };

/** `clean` would take any part of `WHOLE` for a valid call. `ran` lists what the handlers were given. */
export async function filesProject() {
  const project = new Scratch();
  project.tool(
    "clean",
    `versions: { 1: {
      description: "Delete files.",
      input: Type.Object({ path: Type.Optional(Type.String()) }),
      examples: [{ path: "/var/log" }],
      showExamples: true,
    } }`,
  );
  for (const name of ["ping", "photo"])
    project.tool(name, "versions: { 1: { input: Type.Object({}) } }");
  await project.must("gen");
  const ran = [];
  const handlers = {
    clean: (clean) => ran.push({ clean }),
    ping: (ping) => ran.push({ ping }),
    photo: () => withContent({}, [{ type: "image", mimeType: "image/png", data: PIXEL }]),
  };
  return { toolbox: (await project.load()).createToolbox({ handlers }), ran };
}
