import * as fs from "node:fs";
import { expect, test } from "vitest";
import { planInit } from "../../generator/commands/init/plan.js";
import { withGenScript } from "../../generator/commands/init/plan.js";
import { repository, Scratch } from "../support/scratch.js";

const SAMPLE = "definitions/create_ticket/tool.ts";
const ADDED = "  input: Type.Object({ team: Type.Optional(Type.String()),";

test(
  "a fresh CommonJS project generates, compiles and serves a call",
  { timeout: 180_000 },
  async () => {
    const project = new Scratch({
      "package.json": '{\n  "name": "app",\n  "type": "commonjs"\n}\n',
    });
    expect((await project.must("init")).stdout).toContain("Next: npm run gen");
    expect(JSON.parse(project.read("package.json")).scripts).toEqual({ gen: "toolpin gen" });
    expect(JSON.parse(project.read("toolpin.config.json"))).toEqual({ scheme: "stable" });
    await project.must("publish");
    project.edit(SAMPLE, "  input: Type.Object({", ADDED);
    await project.must("gen");
    expect(project.exists("definitions/create_ticket/adapters")).toBe(false);
    expect(await project.tsc({ types: [] })).toEqual([]);
    expect(await project.tsc({ types: [], module: "esnext", moduleResolution: "bundler" })).toEqual(
      [],
    );
    expect(await project.vitest()).toMatchObject({ code: 0 });

    const { toolbox } = await project.load("handlers.ts");
    const call = {
      name: "create_ticket",
      arguments: { title: "VPN", details: "Down", priority: "medium" },
    };
    expect(await toolbox.dispatch(call)).toMatchObject({
      ok: true,
      result: { opened: "[medium] VPN: Down" },
    });

    const before = project.snapshot();
    expect((await project.must("init")).stdout).toContain("Already set up");
    expect(project.snapshot()).toEqual(before);
  },
);

// As pnpm lays a project out: it can import only what it has installed itself.
test.each([
  [[], "properties: {"],
  [["zod"], "z.object({"],
  [["typebox"], 'from "typebox"'],
])(
  "with only %j installed, and no vitest, the sample works",
  { timeout: 120_000 },
  async (libraries, sign) => {
    const project = new Scratch();
    project.remove("node_modules");
    fs.mkdirSync(project.path("node_modules"));
    fs.symlinkSync(repository, project.path("node_modules/toolpin"));
    for (const name of ["typescript", ...libraries])
      fs.symlinkSync(`${repository}/node_modules/${name}`, project.path(`node_modules/${name}`));
    await project.must("init");
    expect(project.read("definitions/create_ticket/tool.ts")).toContain(sign);
    await project.must("publish");
    project.edit(
      SAMPLE,
      /"low", |Type.Literal\("low"\), /,
      `${libraries[0] === "typebox" ? 'Type.Literal("none"), Type.Literal("low")' : '"none", "low"'}, `,
    );
    project.write("tools.json", '[{ "name": "ping", "inputSchema": { "type": "object" } }]');
    project.edit("handlers.ts", "Handlers = {", "Handlers = {\n  ping: async () => 1,");
    await project.must("import", "tools.json");
    await project.must("gen");
    expect(await project.tsc({ types: [] })).toEqual([]);
    const { toolbox } = await project.load("handlers.ts");
    const ticket = { title: "VPN", details: "Down", priority: "low" };
    expect((await toolbox.dispatch({ name: "create_ticket", arguments: ticket })).result).toEqual({
      opened: "[low] VPN: Down",
    });
  },
);

test("follows the configured folders, and creates a missing package.json", () => {
  const project = new Scratch({
    "toolpin.config.json": '{ "definitions": "tools", "generated": "src/gen" }',
  });
  project.remove("package.json");
  const { files, created } = planInit(project.root);
  expect(created).toEqual(["tools/create_ticket/tool.ts", "src/handlers.ts", "package.json"]);
  expect(files.get("src/handlers.ts")).toContain('from "./gen/index.js"');
});

test("where toolpin is not installed, init and import say to install it before npx", async () => {
  const project = new Scratch({ "tools.json": '[{ "name": "ping", "inputSchema": {} }]' });
  fs.unlinkSync(project.path("node_modules/toolpin"));
  const install = "Next: npm install <toolpin's tarball or git URL>, then";
  expect((await project.must("import", "tools.json")).stdout).toContain(
    `${install} npx toolpin gen`,
  );
  expect((await project.must("init")).stdout).toContain(`${install} npm run gen`);
});

test("replaces nothing of the user's", () => {
  const project = new Scratch({
    "handlers.ts": "",
    "package.json": '{ "scripts": { "gen": "prisma generate" } }',
  });
  const { files, gen } = planInit(project.root);
  expect([...files.keys()]).toEqual(["toolpin.config.json", "definitions/create_ticket/tool.ts"]);
  expect(gen).toBe("npx toolpin gen");
});

test.each([
  [
    '{\r\n\t"files": ["a"],\r\n\t"scripts": {\r\n\t\t"test": "x"\r\n\t}\r\n}',
    '{\r\n\t"files": ["a"],\r\n\t"scripts": {\r\n\t\t"test": "x",\r\n\t\t"gen": "toolpin gen"\r\n\t}\r\n}',
  ],
  [
    '{\n    "name": "a"\n}\n',
    '{\n    "name": "a",\n    "scripts": {\n        "gen": "toolpin gen"\n    }\n}\n',
  ],
  ['{"name":"a"}', '{"name":"a","scripts": {"gen":"toolpin gen"}}'],
])("keeps the layout of %j", (before, after) => {
  expect(withGenScript(before).text).toBe(after);
});

test.each(["[]", '{ "scripts": "x" }', "{"])("refuses the package.json %s", (text) => {
  expect(() => withGenScript(text)).toThrow("package.json: ");
});
