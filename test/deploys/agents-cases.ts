// What a serialised RunState must survive, in any release of the OpenAI Agents SDK.
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import turn from "./agents-turn.js";
import { buildDeploys } from "./project.js";

const SCRIPT = join(import.meta.dirname, "agents-turn.js");
const PAID = [{ tool: "pay", args: { to: "ann", cents: 20000 } }];
const DOLLARS = { to: "ann", dollars: 200 };

/** What the model was last sent of a call: its name, its arguments and its result's text. */
function lastSeen({ requests }, id) {
  const [call, result, ...more] = requests.at(-1).input.filter(({ callId }) => callId === id);
  expect(more).toEqual([]);
  return { name: call.name, args: JSON.parse(call.arguments), text: result.output.text };
}

/** `sdkOf` gives the URL of the SDK to use, or undefined for the repository's own. */
export function runStateCases(scheme, sdkOf = () => undefined) {
  const nameOf = (tool, version) => (scheme === "suffix" ? `${tool}_v${version}` : tool);
  const inCents = (cents) => ({
    ...(scheme === "stable" && { schema_version: 2 }),
    to: "ann",
    cents,
  });
  const payV1 = (id, args = DOLLARS) => [id, nameOf("pay", 1), args];
  const payV2 = (id, cents = 20000) => [id, nameOf("pay", 2), inCents(cents)];

  let deploys;
  beforeAll(async () => {
    deploys = await buildDeploys({ scheme });
  }, 120_000);

  async function inProcess(deploy, input) {
    const { output, ran } = await deploys.runScript(deploy, SCRIPT, { ...input, sdk: sdkOf() });
    return { ...output, ran };
  }

  async function here(deploy, input) {
    const { toolbox, ran } = await deploys.open(deploy);
    return { ...(await turn({ toolbox, input: { ...input, sdk: sdkOf() } })), ran };
  }

  if (scheme === "stable")
    describe("across processes, a run that waits for approval finishes", () => {
      let saved;
      beforeAll(async () => {
        const paused = await inProcess("dollars", { turns: [[payV1("c1")]] });
        expect(paused).toMatchObject({ asked: [DOLLARS], ran: [] });
        ({ saved } = paused);
      });

      test("after a breaking deploy", async () => {
        const done = await inProcess("cents", { saved, decideFirst: "approve" });
        expect(done).toMatchObject({ moved: [], ran: PAID, finalOutput: "Done." });
      });

      test("after its version's sunset", async () => {
        const done = await inProcess("sunset", { saved, decideFirst: "approve" });
        expect(done).toMatchObject({
          moved: [{ tool: "pay", from: 1, to: 2 }],
          ran: PAID,
          finalOutput: "Done.",
        });
        expect(lastSeen(done, "c1")).toEqual({
          name: "pay",
          args: inCents(20000),
          text: '{"paid":true}',
        });
      });

      test("after a rollback of a tool that it does not call", async () => {
        const paused = await inProcess("reworded", { turns: [[payV1("c1")]], decide: "approve" });
        expect(await inProcess("dollars", { saved: paused.saved })).toMatchObject({
          moved: [{ tool: "balance", from: 2, to: 1 }],
          ran: [{ tool: "pay", args: DOLLARS }],
          finalOutput: "Done.",
        });
      });

      test("after a rollback of its own version: the call is refused, and the tool returns with the deploy", async () => {
        const paused = await inProcess("cents", { turns: [[payV2("c1")]], decide: "approve" });
        const done = await inProcess("dollars", { saved: paused.saved, turns: [[payV2("c2")]] });
        expect(done).toMatchObject({
          withdrawn: [{ tool: "pay", version: 2 }],
          ran: [],
          finalOutput: "Done.",
        });
        for (const id of ["c1", "c2"])
          expect(JSON.parse(lastSeen(done, id).text)).toMatchObject({ retryable: true });
        const held = { ...paused.saved, checkpoint: done.saved.checkpoint };
        expect(await inProcess("cents", { saved: held })).toMatchObject({
          withdrawn: [],
          ran: PAID,
        });
      });
    });

  describe(`a RunState under ${scheme}`, () => {
    const pause = async (input) =>
      (await here("dollars", { turns: [[payV1("c1")]], ...input })).saved;

    test.each([{}, { nested: true }, { strict: true }])(
      "keeps an approval through a sunset: %j",
      async (how) => {
        const saved = await pause({ decide: "approve", ...how });
        expect(await here("sunset", { saved, ...how })).toMatchObject({
          left: [],
          ran: PAID,
          finalOutput: "Done.",
        });
      },
    );

    test("still asks about a call that nobody has decided on", async () => {
      const again = await here("sunset", { saved: await pause(), decide: "approve" });
      expect(again).toMatchObject({ asked: [PAID[0].args], ran: [] });
      expect(await here("pruned", { saved: again.saved })).toMatchObject({ ran: PAID });
    });

    test.each(["sunset", "pruned"])("keeps a rejection and its message: %s", async (deploy) => {
      const done = await here(deploy, { saved: await pause({ decide: "reject" }) });
      expect(done).toMatchObject({ ran: [], finalOutput: "Done." });
      expect(lastSeen(done, "c1").text).toBe("Not today.");
    });

    test("'always approve' covers the waiting call, and no call in the new version", async () => {
      const saved = await pause({ decide: "always" });
      const next = await here("sunset", { saved, turns: [[payV2("c2", 7)]] });
      expect(next).toMatchObject({ ran: PAID, asked: [{ to: "ann", cents: 7 }] });
    });

    test("'always approve' stays while its tool does not move", async () => {
      const saved = await pause({ decide: "always" });
      const next = await here("reworded", { saved, to: "newest", turns: [[payV1("c2")]] });
      expect(next).toMatchObject({ moved: [{ tool: "balance" }], asked: [] });
      expect(next.ran).toHaveLength(2);
    });

    test("'always reject' follows its tool", async () => {
      const saved = await pause({ decide: "never" });
      const done = await here("sunset", { saved, turns: [[payV2("c2")]] });
      expect(done).toMatchObject({ ran: [], asked: [] });
      expect(lastSeen(done, "c2").text).toBe("Never.");
    });

    test("rewrites earlier calls, runs none again, and loads with a failed call beside the waiting one", async () => {
      const first = await pause({ decide: "approve" });
      const turns = [[payV1("bad", { to: "ann" }), ["b", nameOf("balance", 1), {}], payV1("c2")]];
      const { saved } = await here("dollars", { saved: first, turns, decide: "approve" });
      const done = await here("sunset", { saved, to: "newest" });
      expect(done).toMatchObject({
        ran: PAID,
        left: [{ name: nameOf("pay", 1) }],
        finalOutput: "Done.",
      });
      expect(lastSeen(done, "c1")).toMatchObject({ name: nameOf("pay", 2), args: inCents(20000) });
    });

    test.each([{ decide: "approve" }, {}, { decide: "approve", nested: true }])(
      "answers a call in a pruned version with an error, whatever is approved: %j",
      async ({ decide, nested }) => {
        const saved = await pause({ decide, nested });
        const next = await here("pruned", {
          saved,
          nested,
          decideFirst: "approve",
          turns: [[payV2("c2")]],
          decide: "approve",
        });
        expect(next).toMatchObject({
          ran: [],
          left: [{ name: nameOf("pay", 1) }],
          asked: [PAID[0].args],
        });
        expect(lastSeen(next, "c1").text).toContain("was not run");
        expect(await here("pruned", { saved: next.saved, nested })).toMatchObject({ ran: PAID });
      },
    );

    test("loads after a rollback that renames or withdraws the tools of its last response", async () => {
      const turns = [[["b", nameOf("balance", 2), {}], payV2("c1")]];
      const { saved } = await here("cents", { turns, decide: "approve" });
      const done = await here("dollars", { saved });
      expect(done).toMatchObject({ ran: [], finalOutput: "Done." });
      expect(lastSeen(done, "b")).toMatchObject({ name: nameOf("balance", 1), text: "plenty" });
    });

    test("when one tool replaces another, 'always approve' of either does not cover the other", async () => {
      const { project, bundles } = deploys;
      const input = "input: Type.Object({ iban: Type.String(), cents: Type.Integer() })";
      const replaced = 'replacedBy: { tool: "pay", version: 2, changes: [renamed("iban", "to")] },';
      for (const [deploy, head] of Object.entries({ apart: "", merged: replaced })) {
        project.tool("wire", `${head} versions: { 1: { ${input} } }`);
        await project.must("gen");
        bundles[deploy] = await project.bundle("generated/index.ts");
      }
      project.remove("definitions/wire");
      const paid = [];
      const handlers = { pay: (args) => paid.push(args), balance: () => "plenty" };
      const on = async (deploy, given, more = {}) => {
        const { toolbox } = await deploys.open(deploy, { handlers: { ...handlers, ...more } });
        return turn({ toolbox, input: { ...given, sdk: sdkOf() } });
      };
      const apart = (given) =>
        on("apart", { ...given, approve: { pay: true, wire: true } }, { wire: () => 0 });
      const [to, cents] = ['é "12" \\', -1050];
      const wire = ["w", nameOf("wire", 1), { iban: to, cents }];

      const { saved } = await apart({ turns: [[wire]], decide: "always" });
      const next = await on("merged", { saved, to: "newest", turns: [[payV2("c1", 7)]] });
      expect([paid.splice(0), next.asked]).toEqual([[{ to, cents }], [{ to: "ann", cents: 7 }]]);

      const first = await apart({ turns: [[payV2("c1", 7)]], decide: "always" });
      const second = await apart({ saved: first.saved, turns: [[wire]] });
      const third = await on("merged", { saved: second.saved, to: "newest" });
      expect([paid, third.asked]).toEqual([[{ to: "ann", cents: 7 }], [{ to, cents }]]);
    });

    test("answers a call to a tool that was removed", async () => {
      const saved = await pause({ decide: "approve" });
      const { toolbox } = await withoutPay();
      const done = await turn({
        toolbox,
        input: { saved, to: "newest", approve: {}, sdk: sdkOf() },
      });
      expect(done).toMatchObject({ withdrawn: [{ tool: "pay" }], finalOutput: "Done." });
      expect(lastSeen(done, "c1").text).toContain("was removed");
    });

    async function withoutPay() {
      const { project } = deploys;
      project.edit(
        "definitions/pay/tool.ts",
        "versions:",
        'removed: "Pay at the desk.", versions:',
      );
      await project.must("gen");
      const { createToolbox } = await project.load();
      return { toolbox: createToolbox({ handlers: { balance: () => "plenty" } }) };
    }
  });
}
