// One deny rule and one approval rule, for clients that hold the list of each earlier stage.
import { createMcpHandler, Server } from "@modelcontextprotocol/server";
import { expect, onTestFinished, test } from "vitest";
import { createHandler } from "../../dist/runtime/integrations/http.js";
import { serve } from "../../dist/runtime/integrations/mcp.js";
import { CLIENTS, connect, errorOf, host, info } from "../integrations/mcp-support.js";
import { approve, authorize, generateStages, wire } from "./project.js";
import { underHono } from "./servers-project.js";

const { stages } = await generateStages();

/** A server that is deployed again at each stage, whose approver says yes only to ann. */
function deployments() {
  const asked = [];
  async function rules(request) {
    const verdict = authorize(request);
    if (verdict !== true || !approve[request.tool]?.(request.arguments)) return verdict;
    asked.push(request.arguments);
    await new Promise(setImmediate);
    return request.arguments.to === "ann" || "The approver said no.";
  }
  const live = { asked, deploy: (stage) => Object.assign(live, stage.open({ authorize: rules })) };
  return live;
}

/** `join` makes a client that lists once. Its `call` gives a refusal's code, or "ran". */
async function expectRulesToHold(live, join) {
  const clients = [];
  for (const stage of stages) {
    live.deploy(stage);
    const newest = { shown: stage, ...(await join()) };
    expect(newest.names).toEqual(stage.isMerged ? ["balance", "pay"] : ["balance", "pay", "wire"]);
    clients.push(newest);
    for (const { shown, call } of clients) {
      const ways = [(to) => call("pay", shown.call(to))];
      if (stage.isMerged && !shown.isMerged) ways.push((to) => call("wire", wire(to)));
      for (const pay of ways) {
        const outcomes = [];
        for (const to of ["mallory", "bob", "ann", "savings"]) outcomes.push(await pay(to));
        expect(outcomes, `${shown.name} at ${stage.name}`).toEqual([
          "not_authorized",
          "not_authorized",
          "ran",
          "ran",
        ]);
        expect(live.asked.splice(0)).toEqual(["bob", "ann"].map(stage.payment));
        const ran = live.ran.splice(0).map(({ args }) => args);
        expect(ran).toEqual(["ann", "savings"].map(stage.payment));
      }
    }
  }
}

test.each(CLIENTS)("the rules hold over MCP, for %s", async (kind) => {
  const live = deployments();
  const site = await host(
    createMcpHandler(() => {
      const server = new Server(info);
      serve(server, live.toolbox);
      return server;
    }),
  );
  onTestFinished(() => site.close());
  await expectRulesToHold(live, async () => {
    const mcp = await connect(kind, site);
    onTestFinished(() => mcp.close());
    const call = async (name, args) => errorOf(await mcp.call(name, args))?.error ?? "ran";
    return { names: await mcp.names(), call };
  });
});

test("the rules hold over HTTP under Hono", async () => {
  const live = deployments();
  const { list, post } = await underHono((request) => createHandler(live.toolbox)(request));
  await expectRulesToHold(live, async () => ({
    names: (await list()).tools.map(({ name }) => name),
    async call(name, args) {
      const { status, error = "ran" } = await post(name, args);
      expect(status).toBe(error === "ran" ? 200 : 403);
      return error;
    },
  }));
});
