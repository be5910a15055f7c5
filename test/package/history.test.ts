// The whole life of some tools, from the packed tarball. It prints what each step cost.
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { beforeAll, test } from "vitest";
import { repository } from "../support/scratch.js";
import { home, must, pack, pinned } from "./installed.js";

const MANAGERS = {
  npm: { add: "npm install", exec: "npx" },
  pnpm: {
    add: `${repository}/node_modules/.bin/pnpm add`,
    exec: `${repository}/node_modules/.bin/pnpm exec`,
  },
};
const LIBRARIES = {
  "@sinclair/typebox": {
    imports: 'import { Type } from "@sinclair/typebox";',
    object: "Type.Object",
    text: "Type.String()",
    whole: "Type.Integer()",
    optionalText: "Type.Optional(Type.String())",
    method: 'Type.Union([Type.Literal("create"), Type.Literal("comment")])',
  },
  zod: {
    imports: 'import { z } from "zod";',
    object: "z.object",
    text: "z.string().trim()",
    whole: "z.int()",
    optionalText: "z.string().optional()",
    method: 'z.enum(["create", "comment"])',
  },
};

const FIRST_CALLS = [
  { name: "pay", arguments: { invoice: "A1", amount: 2, address: { zip: "N1" } } },
  { name: "issues", arguments: { method: "create", text: "Slow" } },
  { name: "issues", arguments: { method: "comment", text: "Same here" } },
  { name: "get_issue", arguments: { id: 7 } },
  { name: "get_pull", arguments: { id: 8 } },
  { name: "send_fax", arguments: { to: "555" } },
];

/** Each handler answers with its name and arguments. The first start keeps its checkpoint. */
const app = (tools) => `import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { createToolbox } from "./generated/index.js";

const toolbox = createToolbox({
  handlers: { ${tools.map((tool) => `${tool}: (args) => ({ ${tool}: args })`).join(", ")} },
});
if (!existsSync("run.json"))
  writeFileSync("run.json", JSON.stringify((await toolbox.start()).checkpoint()));
const run = await toolbox.resume(JSON.parse(readFileSync("run.json", "utf8")));
const calls = ${JSON.stringify(FIRST_CALLS)};
const answers = (from: typeof run | typeof toolbox) =>
  Promise.all(calls.map((call) => from.dispatch(call)));
console.log(JSON.stringify([await answers(run), await answers(toolbox)]));
`;

let tarball;
beforeAll(async () => {
  tarball = await pack();
});

const cases = Object.keys(MANAGERS).flatMap((manager) =>
  Object.keys(LIBRARIES).map((library) => [manager, library]),
);

test.concurrent.for(cases)(
  "a whole history with %s and %s",
  async ([manager, library], { expect }) => {
    const { add, exec } = MANAGERS[manager];
    const { imports, object, text, whole, optionalText, method } = LIBRARIES[library];
    const root = fs.mkdtempSync(join(home, "history-"));
    const sh = (command) => must(command, root);
    const toolpin = (words) => sh(`${exec} toolpin ${words}`);
    const write = (file, content) => {
      fs.mkdirSync(dirname(join(root, file)), { recursive: true });
      fs.writeFileSync(join(root, file), content);
    };
    const edit = (file, before, after) => {
      const content = fs.readFileSync(join(root, file), "utf8");
      expect(content).toContain(before);
      write(file, content.replace(before, after));
    };
    const source = (name) => `definitions/${name}/tool.ts`;
    const define = (name, description, fields, more = "") =>
      write(
        source(name),
        `${imports}
import { backfilled, converted, defineTool, dropped, renamed } from "toolpin";
${more}
export default defineTool({
  name: "${name}",
  description: "${description}",
  input: ${object}({
${fields.map((field) => `    ${field},\n`).join("")}  }),
});
`,
      );
    const declare = (name, line) => edit(source(name), "\n});\n", `\n  ${line},\n});\n`);

    const costs = [];
    const step = async (name, commands, change?) => {
      const before = (await sh("git rev-parse HEAD")).trim();
      await change?.();
      for (const command of commands)
        await (typeof command === "function" ? command() : toolpin(command));
      await sh(`git add --all && git commit --quiet --message '${name}'`);
      await toolpin(`check --against ${before}`);
      const rows = (await sh(`git diff --numstat --no-renames ${before}`)).trim().split("\n");
      const sum = (column) =>
        rows.reduce((total, row) => total + Number(row.split("\t")[column]), 0);
      const cost = { name, files: rows.length, added: sum(0), removed: sum(1) };
      costs.push({
        ...cost,
        commands: commands.filter((one) => typeof one === "string").join(", "),
      });
      return cost;
    };
    const serve = async (tools) => {
      write("app.ts", app(tools));
      await sh(
        `${exec} tsc --strict --skipLibCheck --module nodenext --target es2022 --types node --outDir out app.ts`,
      );
      return JSON.parse(await sh("node out/app.js"));
    };
    const LOOP = ["gen", "publish"];

    write("package.json", '{ "name": "shop", "type": "module" }\n');
    write(".gitignore", "node_modules\nout\napp.ts\nrun.json\n");
    const packages = [tarball, ...[library, "typescript", "@types/node"].map(pinned)];
    await sh(`${add} ${packages.map((one) => `'${one}'`).join(" ")}`);
    await sh(
      "git init --quiet --initial-branch main && git config user.name test && git config user.email test@example.com",
    );
    await toolpin("init");
    await sh(
      "rm -r definitions/* handlers.ts && git add --all && git commit --quiet --message init",
    );

    const address = "definitions/shared/address.ts";
    const usesAddress = 'import { Address } from "../shared/address.js";\n';
    await step("first versions", LOOP, () => {
      write(address, `${imports}\n\nexport const Address = ${object}({ zip: ${text} });\n`);
      define(
        "pay",
        "Pay an invoyce.",
        [`invoice: ${text}`, `amount: ${whole}`, "address: Address"],
        usesAddress,
      );
      define("ship", "Ship an order.", ["to: Address"], usesAddress);
      define("issues", "Create or comment.", [`method: ${method}`, `text: ${text}`]);
      define("get_issue", "Read an issue.", [`id: ${whole}`]);
      define("get_pull", "Read a pull request.", [`id: ${whole}`]);
      define("send_fax", "Send a fax.", [`to: ${text}`]);
    });
    await serve(["pay", "ship", "issues", "get_issue", "get_pull", "send_fax"]);

    const pay = source("pay");
    const addField = (after, name) =>
      edit(pay, `${after},\n`, `${after},\n    ${name}: ${optionalText},\n`);
    const reword = await step("reword", LOOP, () => edit(pay, "invoyce", "invoice"));
    expect(reword.files).toBeLessThanOrEqual(7);
    expect(reword.added).toBeLessThanOrEqual(100);

    await step("add a field", LOOP, () => addField("address: Address", "note"));

    await step("rename a field", LOOP, () => {
      edit(pay, "invoice:", "invoice_id:");
      declare("pay", 'changes: [renamed("invoice", "invoice_id")]');
    });

    const convert = () =>
      write(
        "definitions/pay/adapters/v4-to-v5.ts",
        `import type { PayV4ToV5 } from "../../../generated/pay/types.js";

export const upgrade: PayV4ToV5 = ({ amount, ...rest }) => ({ ...rest, amount_cents: amount * 100 });
`,
      );
    await step("dollars to cents", ["gen", convert, "publish"], () => {
      edit(pay, "amount:", "amount_cents:");
      edit(
        pay,
        '"invoice_id")',
        '"invoice_id"), renamed("amount", "amount_cents"), converted("amount_cents")',
      );
    });

    await step("a shared schema changes", LOOP, () =>
      write(
        address,
        `${imports}
import { renamed, withChanges } from "toolpin";

export const Address = withChanges(${object}({ postcode: ${text} }), [renamed("zip", "postcode")]);
`,
      ),
    );

    await sh("git switch --quiet --create ours");
    await step("our branch adds a field", LOOP, () => addField("address: Address", "due"));
    await sh("git switch --quiet main");
    await step("their branch adds a field", LOOP, () => addField("address: Address", "team"));
    await step(
      "two branches merge",
      [
        "rebase main",
        () =>
          sh(
            "git add --all && git commit --quiet --no-edit && git switch --quiet main && git merge --quiet --squash ours",
          ),
      ],
      () => sh("git switch --quiet ours && ! git merge main"),
    );
    const merged = JSON.parse(
      fs.readFileSync(join(root, "definitions/pay/published/v8.json"), "utf8"),
    );
    expect(Object.keys(merged.contract.input.properties)).toEqual(
      expect.arrayContaining(["due", "team"]),
    );

    const split = () =>
      write(
        "definitions/issues/adapters/v1-to-v2.ts",
        `import type { IssuesV1ToV2 } from "../../../generated/issues/types.js";

export const upgrade: IssuesV1ToV2 = ({ method, text }, sendTo) =>
  method === "comment" ? sendTo("add_comment", { body: text }) : { title: text };
`,
      );
    await step("a split", ["gen", split, "publish"], () => {
      define("add_comment", "Comment.", [`body: ${text}`]);
      define("issues", "Create an issue.", [`title: ${text}`]);
      declare("issues", 'changes: [renamed("text", "title"), dropped("method", { as: "create" })]');
      declare("issues", "splitsInto: { add_comment: 1 }");
    });

    await step("a merge of tools", LOOP, () => {
      define("read", "Read an issue or a pull request.", [`kind: ${text}`, `id: ${whole}`]);
      for (const kind of ["issue", "pull"])
        declare(
          `get_${kind}`,
          `replacedBy: { tool: "read", version: 1, changes: [backfilled("kind", "${kind}")] }`,
        );
    });

    await step("a removal", LOOP, () => declare("send_fax", 'removed: "Send an email."'));
    await step("a prune", ["prune send_fax --through 1"]);
    expect(fs.existsSync(join(root, source("send_fax")))).toBe(false);

    for (const answers of await serve(["pay", "ship", "issues", "add_comment", "read"])) {
      expect(answers.map((answer) => (answer.ok ? answer.result : answer.hint))).toEqual([
        { pay: { invoice_id: "A1", amount_cents: 200, address: { postcode: "N1" } } },
        { issues: { title: "Slow" } },
        { add_comment: { body: "Same here" } },
        { read: { kind: "issue", id: 7 } },
        { read: { kind: "pull", id: 8 } },
        "Send an email.",
      ]);
    }
    const lines = costs.map(
      ({ name, commands, files, added, removed }) =>
        `  ${name}: ${commands}; ${files} files, +${added} -${removed}\n`,
    );
    process.stdout.write(`${manager}, ${library}\n${lines.join("")}`);
  },
);
