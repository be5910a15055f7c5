import { createServer, type IncomingHttpHeaders, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { ProblemsError, type Problem } from "../../../generator/support/problem.js";

export type Seen = { url: string; headers: IncomingHttpHeaders; body: ReturnType<JSON["parse"]> };
export type Reply = { status?: number; headers?: Record<string, string>; body?: unknown };
type Answerer = (seen: Seen, index: number, response: ServerResponse) => Reply | Promise<Reply>;

/** A provider on loopback, for one test. */
export async function provider(answer: Answerer = () => ({ body: completion() })) {
  const seen: Seen[] = [];
  const server = createServer(async (request, response) => {
    const one = { url: request.url ?? "", headers: request.headers, body: await json(request) };
    const { status = 200, headers, body = "" } = await answer(one, seen.push(one) - 1, response);
    response.writeHead(status, { "content-type": "application/json", ...headers });
    response.end(typeof body === "string" ? body : JSON.stringify(body));
  });
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  const close = () =>
    new Promise<void>((resolve) => server.close(() => resolve()).closeAllConnections());
  onTestFinished(close);
  const host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { host, url: `http://${host}/v1`, seen, close };
}

export function completion(written = '{"q":"cats"}', finish_reason = "tool_calls") {
  const call = { id: "c1", type: "function", function: { name: "search", arguments: written } };
  const message = { role: "assistant", content: null, tool_calls: [call] };
  return {
    id: "r1",
    object: "chat.completion",
    choices: [{ index: 0, finish_reason, message }],
    usage: { prompt_tokens: 11, completion_tokens: 7 },
  };
}

export function request(prompt = "Find cats", fields = ["q", "limit"]) {
  const properties = Object.fromEntries(fields.map((field) => [field, { type: "string" }]));
  const parameters = { type: "object", properties };
  return {
    messages: [{ role: "user", content: prompt }] as object[],
    tools: [{ type: "function", function: { name: "search", description: "Finds.", parameters } }],
  };
}

export const refusal = (status: number, message: string, code?: string): Reply => ({
  status,
  body: { error: { message, code } },
});

export const never = () => new Promise<never>(() => {});

/** The problem with which `work` stops. */
export async function stopOf(work: Promise<unknown>): Promise<Problem> {
  const outcome = await work.catch((error) => error);
  if (outcome instanceof ProblemsError) return outcome.problems[0]!;
  throw new Error(`It did not stop, but gave ${JSON.stringify(outcome)}`, { cause: outcome });
}
