import { beforeAll, expect, test } from "vitest";
import { upgradeConversation } from "../../dist/runtime/operations/replay/upgrade-conversation.js";
import { jsonLines, replayProject } from "./project.js";

let project;
beforeAll(async () => {
  project = await replayProject();
});

const call = (id, name, input) => ({ type: "tool_use", id, name, input });
const fallback = { type: "fallback", from: { model: "first" }, to: { model: "second" } };
const declined = [
  call("c1", "ticket_v1", { title: "VPN" }),
  fallback,
  call("c2", "ticket_v1", {}),
  fallback,
];
const turn = (last) => [{ role: "assistant", content: [...declined, last] }];
const stored = turn(call("c3", "ticket_v1", { title: "VPN", body: "Down." }));

test("replay reads only the calls after Anthropic's last fallback block", async () => {
  project.write("calls.jsonl", jsonLines({ messages: stored }));
  const { code, stdout } = await project.cli("replay", "calls.jsonl", "--json");
  expect({ code, ...JSON.parse(stdout) }).toMatchObject({ code: 0, calls: 1, failures: [] });
});

test("upgradeConversation leaves the declined calls as they are", async () => {
  const { catalog } = await project.load();
  expect(upgradeConversation(catalog, stored).conversation).toEqual(
    turn(call("c3", "ticket_v2", { title: "VPN", details: "Down.", priority: "low" })),
  );
});
