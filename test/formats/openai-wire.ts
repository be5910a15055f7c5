// The real `openai` SDK against a scripted server on loopback, and a run whose handler is watched.
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import OpenAI from "openai";
import { afterAll, beforeAll } from "vitest";
import { object, text } from "./support.js";
import { toolboxWith } from "./toolbox.js";

export const name = "stock_v1";

/** Every field is optional, so a call that lost some would still pass validation. */
const input = object({ sku: text, filter: { type: "object" }, count: { type: "integer" } });

export async function watchedRun(format, schema: object = input) {
  const ran = [];
  const handler = (args) => void ran.push(args);
  const toolbox = toolboxWith(schema, { handler });
  return { ran, toolbox, run: await toolbox.start({ format }) };
}

/** The error code in each answer, or "ok". */
export const outcomes = (messages) =>
  messages.map(({ content, output }) => /"error":"(\w+)"/.exec(content ?? output)?.[1] ?? "ok");

export const sse = (events: object[]) =>
  events
    .map(
      (event) => `${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`,
    )
    .join("");

export function scriptedOpenAI() {
  let script: (string | object)[] = [];
  let dropsConnection = false;
  const requests = [];
  const server = createServer(async (request, response) => {
    requests.push(await json(request));
    const reply = script.shift();
    const isStream = typeof reply === "string";
    response.writeHead(200, {
      "content-type": isStream ? "text/event-stream" : "application/json",
    });
    if (dropsConnection) response.write(reply, () => response.destroy());
    else response.end(isStream ? reply : JSON.stringify(reply));
  });
  beforeAll(() => once(server.listen(0, "127.0.0.1"), "listening"));
  afterAll(() => void server.close());
  return {
    requests,
    /** A client whose requests get these replies: text is an event stream, and an object is JSON. */
    replying(replies: (string | object)[], { drop = false } = {}) {
      [script, dropsConnection, requests.length] = [[...replies], drop, 0];
      return new OpenAI({
        baseURL: `http://127.0.0.1:${server.address().port}`,
        apiKey: "not-a-key",
        adminAPIKey: null,
        organization: null,
        project: null,
        maxRetries: 0,
        logLevel: "off",
      });
    },
  };
}
