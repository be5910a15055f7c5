import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { buildSync } from "esbuild";

export const repository = join(import.meta.dirname, "..");
export const bin = join(repository, "dist/generator/cli/bin.js");

const temporary = [];
process.on("exit", () => {
  for (const root of temporary) fs.rmSync(root, { recursive: true, force: true });
});

/** A user's project in a temporary folder, which is removed when the benchmark exits. */
export function emptyProject() {
  const root = fs.mkdtempSync(join(tmpdir(), "toolpin-bench-"));
  temporary.push(root);
  write(root, "package.json", '{ "type": "module" }');
  fs.mkdirSync(join(root, "node_modules"));
  fs.symlinkSync(repository, join(root, "node_modules/toolpin"));
  fs.symlinkSync(join(repository, "node_modules/@sinclair"), join(root, "node_modules/@sinclair"));
  return root;
}

export function write(root, file, text) {
  fs.mkdirSync(dirname(join(root, file)), { recursive: true });
  fs.writeFileSync(join(root, file), text);
}

export function toolpin(root, ...args) {
  return execFileSync(process.execPath, [bin, ...args], {
    cwd: root,
    encoding: "utf8",
    maxBuffer: 2 ** 28,
  });
}

export function forgetOutput(root) {
  for (const folder of ["generated", "node_modules/.cache"])
    fs.rmSync(join(root, folder), { recursive: true, force: true });
}

/** Each step renames one field, so that every adapter really builds a new object. */
const RENAMES = [
  ["summary", "headline"],
  ["body", "details"],
  ["tags", "labels"],
  ["owner", "assignee"],
];

/** The name of each of the four renamed fields in a version. */
function fieldNames(version) {
  return RENAMES.map((names, step) => names[version > step + 1 ? 1 : 0]);
}

/** A call of about 250 bytes. One field's name is the tool's own, so that no two tools share a shape. */
export function callText(tool, version) {
  const [title, text, list, person] = fieldNames(version);
  return JSON.stringify({
    [title]: "VPN drops every few minutes",
    [text]: "Since the 09:00 update, on the office network and at home as well now.",
    priority: "high",
    [list]: ["network", "vpn"],
    [person]: { id: 4182, team: "infrastructure" },
    [`due_in_hours_${tool}`]: 24,
    notify: true,
  });
}

/** A project of `count` tools with five versions each. */
export function syntheticProject(count) {
  const root = emptyProject();
  for (let tool = 0; tool < count; tool += 1) {
    const versions = [1, 2, 3, 4, 5].map((version) => {
      const [title, text, list, person] = fieldNames(version);
      const change = RENAMES[version - 2];
      return `${version}: {
        description: "Open a ticket in queue ${tool}.",
        input: Type.Object({
          ${title}: Type.String({ description: "One line.", minLength: 1, maxLength: 200 }),
          ${text}: Type.String({ description: "What happened." }),
          priority: Type.Union([Type.Literal("low"), Type.Literal("medium"), Type.Literal("high")]),
          ${list}: Type.Optional(Type.Array(Type.String(), { maxItems: 10 })),
          ${person}: Type.Optional(Type.Object({ id: Type.Integer({ minimum: 1 }), team: Type.String() })),
          due_in_hours_${tool}: Type.Optional(Type.Integer({ minimum: 1, maximum: 720 })),
          notify: Type.Optional(Type.Boolean()),
        }),
        changes: [${change ? `renamed("${change[0]}", "${change[1]}")` : ""}],
      },`;
    });
    const imports =
      'import { Type } from "@sinclair/typebox";\nimport { defineTool, renamed } from "toolpin";\n';
    write(
      root,
      `definitions/tool${tool}/tool.ts`,
      `${imports}export default defineTool({ name: "tool${tool}", versions: {\n${versions.join("\n")}\n} });\n`,
    );
  }
  return root;
}

/** Generates, then compiles: file by file into out/, as tsc would, and as one bundle.js. */
export function runnableProject(count, scheme = "suffix") {
  const root = syntheticProject(count);
  write(root, "toolpin.config.json", JSON.stringify({ scheme }));
  toolpin(root, "gen");
  const entryPoints = fs
    .readdirSync(join(root, "generated"), { recursive: true, encoding: "utf8" })
    .filter((file) => /(?<!\.test)\.ts$/.test(file))
    .map((file) => `generated/${file}`);
  const options = { absWorkingDir: root, format: "esm", platform: "node", target: "node20" };
  buildSync({ ...options, entryPoints, outdir: "out" });
  buildSync({
    ...options,
    entryPoints: ["generated/index.ts"],
    bundle: true,
    outfile: "bundle.js",
  });
  return root;
}

export function inputSchema(root, tool, version) {
  return JSON.parse(
    fs.readFileSync(join(root, `generated/json/suffix/tool${tool}.v${version}.json`), "utf8"),
  ).inputSchema;
}
