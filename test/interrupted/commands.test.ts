// Each command is really killed at each of its writes. TOOLPIN_EVERY_WRITE=1 adds those of the gen
// that follows its own.
import { expect, test, vi } from "vitest";
import { bump } from "../../generator/commands/bump/bump.js";
import { loadFleetProject, withStore } from "../../generator/commands/fleet/open.js";
import { findTarget, route } from "../../generator/commands/fleet/route.js";
import { generate } from "../../generator/commands/gen/generate.js";
import { prune } from "../../generator/commands/prune/prune.js";
import { publish } from "../../generator/commands/publish/publish.js";
import { readLiveRouting } from "../../runtime/operations/fleet/index.js";
import { fileOf, published } from "../bump/project.js";
import { Scratch, toolSource } from "../support/scratch.js";
import { atEachWrite, expectResumable } from "./project.js";

vi.setConfig({ testTimeout: 900_000 });

const V1 = '1: { description: "One.", input: Type.Object({ q: Type.String() }) }';
const V2 = '2: { input: Type.Object({ query: Type.String() }), changes: [renamed("q", "query")] }';
const tool = (...versions: string[]) => ({
  [fileOf("a")]: toolSource("a", `versions: { ${versions.join(", ")} }`),
});
const PRUNE = ["prune", "a", "--through", "1", "--force"];
const pruneAgain = (project: Scratch) => () =>
  prune(project.root, { tool: "a", through: 1, force: true });

test("gen", async () => {
  const project = new Scratch(tool(V1, V2));
  await generate(project.root);
  project.write(fileOf("a"), tool(V1)[fileOf("a")]);
  await expectResumable(project, ["gen"], () => generate(project.root), { SKIP: "/node_modules/" });
});

test("publish", async () => {
  const project = new Scratch(tool(V1, V2));
  await generate(project.root);
  await expectResumable(project, ["publish"], () => publish(project.root));
});

test("bump starts one version, not two", async () => {
  const project = await published(tool(V1));
  await expectResumable(project, ["bump", "a"], () => bump(project.root, { tool: "a" }));
});

test("prune", async () => {
  const project = await published(tool(V1, V2));
  await expectResumable(project, PRUNE, pruneAgain(project));
});

test("prune on a full disk leaves no temporary file", async () => {
  const project = await published(tool(V1, V2));
  const again = () => {
    expect(Object.keys(project.snapshot()).filter((file) => file.endsWith(".tmp"))).toEqual([]);
    return pruneAgain(project)();
  };
  await expectResumable(project, PRUNE, again, {
    STOP_BY: "full",
    SKIP: "/generated/json|/node_modules/",
  });
});

test("init", async () => {
  await expectResumable(new Scratch(), ["init"]);
});

test("import", async () => {
  const list = (field: string) =>
    JSON.stringify([{ name: "a", inputSchema: { type: "object", properties: { [field]: {} } } }]);
  const project = new Scratch({ "one.json": list("q"), "two.json": list("query") });
  await expectResumable(project, ["import", "one.json", "two.json"]);
});

test("replay, with --save and --out", async () => {
  const calls = '{ "name": "a_v1", "arguments": { "q": "cats" } }\n';
  const project = await published({ ...tool(V1, V2), "calls.jsonl": calls });
  await expectResumable(project, [
    "replay",
    "calls.jsonl",
    "--save",
    "--upgrade",
    "--out",
    "new.jsonl",
  ]);
});

test("route, on a file that it creates", async () => {
  const project = new Scratch(tool(V1, V2));
  const args = ["route", "a@1", "--kill", "temporary", "--create", "--store", "fleet.db"];
  const fleet = await loadFleetProject(project.root);
  await atEachWrite(project, args, {}, async () => {
    const { table, history } = await withStore(
      project.path("fleet.db"),
      { create: true },
      async (store) => {
        await route(fleet, store, {
          ...findTarget(fleet, "a@1"),
          row: { killed: "temporary" },
          reset: false,
          by: "me",
        });
        return readLiveRouting(store);
      },
    );
    expect(table).toEqual({ a: { 1: { killed: "temporary" } } });
    expect(history).toHaveLength(1);
  });
});
