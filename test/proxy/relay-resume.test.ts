// A client of 2025-11-25 that loses a request's stream, and comes back with Last-Event-ID.
import { expect, test } from "vitest";
import { child, publishedProject, until } from "./relay-support.js";

const { proxy, v1, events } = publishedProject("v1");

async function openSession(url: URL) {
  const client = await v1(url);
  const headers = {
    accept: "application/json, text/event-stream",
    "content-type": "application/json",
    "mcp-protocol-version": "2025-11-25",
    "mcp-session-id": client.transport.sessionId,
  };
  const post = (message) =>
    fetch(url, { method: "POST", headers, body: JSON.stringify({ jsonrpc: "2.0", ...message }) });
  return {
    client,
    post,
    resume: (id: string) => fetch(url, { headers: { ...headers, "last-event-id": id } }),
    /** Hangs up after the stream's first event, and returns that event's id. */
    async callAndHangUp(id: string, name: string, value: string) {
      const { body } = await post({
        id,
        method: "tools/call",
        params: { name, arguments: { value } },
      });
      for await (const chunk of body) return eventIds(Buffer.from(chunk).toString())[0];
    },
  };
}

const eventIds = (stream: string) => [...stream.matchAll(/^id: (.+)$/gm)].map(([, id]) => id);
const start = () => proxy(...child("v1"), "--port", "0").address();

test("gets the result of its one call, which no other session can ask for", async () => {
  const url = await start();
  const [session, other] = [await openSession(url), await openSession(url)];
  const lastEvent = await session.callAndHangUp("a", "slow", "300");

  const rest = await (await session.resume(lastEvent)).text();
  expect(rest).toContain('"text":"done"');
  expect(events("called")).toHaveLength(1);
  expect((await session.resume(eventIds(rest).at(-1))).status).toBe(204);
  expect((await other.resume(lastEvent)).status).toBe(204);
});

test("an answer is kept until 16 later ones have been sent", async () => {
  const session = await openSession(await start());
  const lastEvent = await session.callAndHangUp("a", "echo", "kept");
  await (await session.resume(lastEvent)).text();
  for (let count = 0; count < 15; count += 1) await session.client.ping();
  expect(await (await session.resume(lastEvent)).text()).toContain("kept");
  await session.client.ping();
  expect((await session.resume(lastEvent)).status).toBe(204);
});

test("a cancelled request has nothing to resume", async () => {
  const session = await openSession(await start());
  const lastEvent = await session.callAndHangUp("a", "wait", "");
  await until(() => expect(events("called")).toHaveLength(1));
  await session.post({ method: "notifications/cancelled", params: { requestId: "a" } });
  await until(() => expect(events("cancelled")).toHaveLength(1));
  expect((await session.resume(lastEvent)).status).toBe(204);
});
