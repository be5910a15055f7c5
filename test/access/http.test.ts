import { runInNewContext } from "node:vm";
import { Response as UndiciResponse } from "undici";
import { describe, expect, test, vi } from "vitest";
import { createHandler } from "../../dist/runtime/integrations/http.js";
import { generateProject, lateRouting, underHono } from "./servers-project.js";

const NativeResponse = Response;
const [suffix, stable, moved] = await Promise.all([
  generateProject(),
  generateProject({ scheme: "stable" }),
  generateProject({ scheme: "stable", formerScheme: "suffix" }),
]);

async function site(open, httpOptions, options) {
  const { toolbox, ran } = open(options);
  const handler = createHandler(toolbox, httpOptions);
  return { toolbox, ran, handler, ...(await underHono(handler)) };
}

const namesIn = ({ tools }) => tools.map(({ name }) => name);
const throwing = (value) => {
  throw value;
};

describe("a refusal from context", () => {
  const headers = [
    ["www-authenticate", "Bearer"],
    ["set-cookie", "a=1"],
    ["set-cookie", "b=2"],
  ];
  const init = { status: 401, headers };
  const body = { why: "Sign in." };
  const refusals = {
    undici: () => UndiciResponse.json(body, init),
    "Response.json": () => Response.json(body, init),
    "Hono's class": () => new Response(JSON.stringify(body), init),
    "the class that Hono replaced": () => new NativeResponse(JSON.stringify(body), init),
  };

  describe.each(Object.entries(refusals))("made by %s", (_, make) => {
    test.each([
      ["returned", make],
      ["thrown", () => throwing(make())],
      ["rejected with", () => Promise.reject(make())],
    ])("and %s is sent whole", async (_, context) => {
      const { send, ran, handler } = await site(stable, { context });
      for (const request of [{}, { method: "POST", body: '{"name":"wipe"}' }]) {
        const response = await send("", request);
        expect(response.status).toBe(401);
        expect(response.headers.get("www-authenticate")).toBe("Bearer");
        expect(response.headers.getSetCookie()).toEqual(["a=1", "b=2"]);
        expect(await response.json()).toEqual(body);
      }
      expect(await handler(new Request("http://127.0.0.1/"))).toBeInstanceOf(Response);
      expect(ran).toEqual([]);
    });
  });

  test("may have no body", async () => {
    const { send } = await site(stable, {
      context: () => new UndiciResponse(null, { status: 204 }),
    });
    expect((await send("", { method: "OPTIONS" })).status).toBe(204);
  });

  test.each([new Error("No."), runInNewContext('new Error("No.")')])(
    "that is a returned error goes to the host",
    async (error) => {
      const { toolbox, ran } = stable();
      const request = new Request("http://127.0.0.1/", { method: "POST", body: '{"name":"wipe"}' });
      await expect(createHandler(toolbox, { context: () => error })(request)).rejects.toBe(error);
      expect(ran).toEqual([]);
    },
  );

  test("is not confused with a context that has a status and headers", async () => {
    const { post } = await site(stable, { context: ({ headers }) => ({ status: 1, headers }) });
    expect(await post("wipe", {})).toMatchObject({ status: 200 });
  });
});

describe("an agent that the server names", () => {
  const fromContext = {
    context: ({ headers }) => ({ role: headers.get("x-role") }),
    agent: async (_, { role }) => role,
  };

  test.each([{ agent: "research" }, fromContext])("has only its tools", async (options) => {
    const { list, post, ran, toolbox } = await site(stable, options);
    const role = { "x-role": "research" };
    const { bundleId } = await toolbox.start();
    const queries = ["", "?agent=", "?agent=billing", "?agent=x", `?bundle=${bundleId}`];
    for (const query of [...queries, `?bundle=${bundleId}&agent=billing`]) {
      expect(namesIn(await list(query, role))).toEqual(["search"]);
      for (const name of ["wipe", "pay"]) {
        expect(await post(name, {}, query, role)).toMatchObject({ error: "unknown_tool" });
      }
      await post("search", { schema_version: 3, query: "a" }, query, role);
      expect(ran.splice(0)).toEqual([{ tool: "search", args: { query: "a" }, agent: "research" }]);
    }
  });

  test("gets nothing if it is not in agents.ts", async () => {
    expect(() => createHandler(stable().toolbox, { agent: "reserch" })).toThrow('"research"');
    const { list, post, ran } = await site(stable, fromContext);
    for (const headers of [{ "x-role": "reserch" }, { "x-role": "guest" }, { "x-role": "" }, {}]) {
      const refusal = { status: 500, hostSaw: expect.stringContaining("not in agents.ts") };
      expect(await list("", headers)).toMatchObject(refusal);
      expect(await post("wipe", {}, "", headers)).toMatchObject(refusal);
    }
    expect(ran).toEqual([]);
  });
});

test("a client's own agent has only its tools, and its text reaches no header", async () => {
  const { list, post } = await site(stable);
  expect(await post("wipe", {}, "?agent=research")).toMatchObject({ error: "unknown_tool" });
  const forged = "?agent=x%0D%0AFAKE:%201";
  for (const { headers } of [await list(forged), await post("wipe", {}, forged)]) {
    expect(JSON.stringify(headers)).not.toMatch(/fake/i);
  }
});

describe("a plain list in cents, beside unversioned dollars", () => {
  test.each(["", "?scheme=plain"])("is never read as dollars with the query %j", async (query) => {
    const { list, post, ran } = await site(suffix, { scheme: "plain" });
    const { pins, bundle_id } = await list(query);
    expect(pins.pay).toBe(2);
    expect(await post("pay", { amount: 500 }, query)).toMatchObject({ status: 400 });
    await post("pay", { amount: 500 }, `?bundle=${bundle_id}`);
    expect(ran).toEqual([{ tool: "pay", args: { amount: 500 } }]);
  });

  test("is not offered by a tagged server, and a suffix server offers no tagged one", async () => {
    const tagged = await site(suffix, { scheme: "tagged" });
    expect(await tagged.list("?scheme=plain")).toMatchObject({ status: 400 });
    expect(await tagged.list("?scheme=tagged")).toMatchObject({ status: 200 });
    expect(await tagged.post("pay", { amount: 500 })).toMatchObject({ status: 400 });
    expect(await (await site(suffix)).list("?scheme=tagged")).toMatchObject({ status: 400 });
  });

  test.each(["suffix", "major"])("is not offered by a %s server", async (scheme) => {
    const { list, post, ran } = await site(suffix, { scheme });
    const message = expect.stringContaining('a call to "pay" could');
    expect(await list("?scheme=plain")).toMatchObject({ status: 400, message });
    expect(await post("pay", { amount: 500 }, "?scheme=plain")).toMatchObject({ status: 400 });
    // This agent is shown dollars, as were the callers from before toolpin.
    expect(namesIn(await list("?scheme=plain&agent=billing"))).toEqual(["pay"]);
    await post("pay", { amount: 5 });
    expect(ran).toEqual([{ tool: "pay", args: { amount: 500 } }]);
  });
});

test.each(["suffix", "tagged", "plain", "major"])(
  "a client of a stable project cannot choose %s",
  async (scheme) => {
    const { list, post, ran } = await site(stable);
    const refusal = { status: 400, error: "invalid_options" };
    expect(await list(`?scheme=${scheme}`)).toMatchObject(refusal);
    expect(await post("wipe_v1", {}, `?scheme=${scheme}`)).toMatchObject(refusal);
    const { bundle_id } = await list("?scheme=stable");
    for (const query of ["", `?bundle=${bundle_id}`]) {
      expect(await post("wipe_v2", {}, query)).toMatchObject({ error: "unknown_tool" });
    }
    expect(ran).toEqual([]);
  },
);

test("a project that has moved to stable answers its former scheme, and no other", async () => {
  const { list, post } = await site(moved);
  expect(namesIn(await list())).toEqual(["pay", "search", "wipe"]);
  expect(namesIn(await list("?scheme=suffix"))).toEqual(["pay_v2", "search_v3", "wipe_v2"]);
  for (const query of ["", "?scheme=suffix"]) {
    expect(await post("search_v1", { q: "a" }, query)).toMatchObject({ result: { hits: 1 } });
  }
  expect(await list("?scheme=major")).toMatchObject({ status: 400 });
  expect(await (await site(suffix)).list("?scheme=stable")).toMatchObject({ status: 400 });
});

test.each(["", "?agent=billing", "?agent=nobody"])("HEAD %j is GET with no body", async (query) => {
  const { handler, send } = await site(stable);
  const ask = (method) => handler(new Request(`http://127.0.0.1/${query}`, { method }));
  const [get, head] = [await ask("GET"), await ask("HEAD")];
  expect([head.status, [...head.headers], head.body]).toEqual([get.status, [...get.headers], null]);
  expect((await send(query, { method: "HEAD" })).status).toBe(get.status);
  expect((await send(query, { method: "PUT" })).headers.get("allow")).toBe("GET, HEAD, POST");
});

describe("the headers of a version's end", () => {
  const datesIn = ({ headers: { deprecation, sunset, link } }) => ({ deprecation, sunset, link });
  const sunset = "Mon, 30 Jun 2121 15:00:00 GMT";
  const row = { sunset_at: "2121-06-30T17:00+02:00", migration_url: "https://example.com/v2" };

  test("come with a deprecated version's calls, and with lists that are fixed to it", async () => {
    const { post, list } = await site(stable, {}, { routing: { pay: { 1: row } } });
    const dates = datesIn(await post("pay", { amount: 5 }));
    const link = '<https://example.com/v2>; rel="deprecation"';
    expect(dates).toEqual({ deprecation: expect.stringMatching(/^@\d+$/), sunset, link });
    expect(dates.deprecation.slice(1) * 1000).toBeLessThanOrEqual(Date.now());
    expect(datesIn(await post("pay", { amount: "five" }))).toEqual(dates);
    const billing = await list("?agent=billing");
    expect(datesIn(billing)).toEqual(dates);
    expect(datesIn(await post("pay", { amount: 5 }, `?bundle=${billing.bundle_id}`))).toEqual(
      dates,
    );
    expect(datesIn(await post("pay", { schema_version: 2, cents: 5 }))).toEqual({});
    expect(datesIn(await list())).toEqual({});
  });

  test("give an active version's sunset alone, and no sunset before the deprecation", async () => {
    const routing = { pay: { 1: { sunset_at: "2020-01-01" }, 2: row } };
    const { post } = await site(suffix, {}, { routing });
    const link = '<https://example.com/v2>; rel="sunset"';
    expect(datesIn(await post("pay_v2", { amount: 5 }))).toEqual({ sunset, link });
    expect(datesIn(await post("pay_v1", { amount: 5 }))).toEqual({
      deprecation: "@1577836800",
      sunset: "Wed, 01 Jan 2020 00:00:00 GMT",
    });
  });

  test("keep a migration_url as text", async () => {
    const migration_url = 'https://example.com/a%20b>; rel="x"\r\nFAKE: 移';
    const { post } = await site(stable, {}, { routing: { pay: { 1: { migration_url } } } });
    expect((await post("pay", { amount: 5 })).headers.link).toBe(
      '<https://example.com/a%20b%3E;%20rel=%22x%22%0D%0AFAKE:%20%E7%A7%BB>; rel="deprecation"',
    );
  });

  test("are not sent to a client with today's list, after a rollback", async () => {
    const routing = { wipe: { 1: { status: "active" }, 2: { status: "deprecated" } } };
    for (const server of [
      site(stable, {}, { routing }),
      site(suffix, { scheme: "major" }, { routing }),
    ]) {
      const answer = await (await server).post("wipe", {});
      expect([answer.status, answer.warnings, datesIn(answer)]).toEqual([200, undefined, {}]);
    }
  });
});

test("answers 503, which nobody may cache, until routing has been read", async () => {
  const { options, arrive } = lateRouting();
  const { list, post, ran } = await site(stable, {}, options);
  for (const answer of [await list(), await post("wipe", {})]) {
    const headers = { "cache-control": "no-store" };
    const error = "routing_unavailable";
    expect(answer).toMatchObject({ status: 503, error, retryable: true, headers });
    expect(JSON.stringify(answer)).not.toContain("secret");
  }
  expect(ran).toEqual([]);
  arrive();
  await vi.waitFor(async () => expect((await post("wipe", {})).status).toBe(200), 20_000);
});
