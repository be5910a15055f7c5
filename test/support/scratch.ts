import { execFile } from "node:child_process";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, relative } from "node:path";
import { afterAll } from "vitest";

export const repository = join(import.meta.dirname, "../..");
export const bin = join(repository, "dist/generator/cli/bin.js");

const folders: string[] = [];
afterAll(() => {
  for (const folder of folders) fs.rmSync(folder, { recursive: true, force: true });
});

export type Outcome = { code: number; stdout: string; stderr: string; output: string };

/** Runs a program with standard input closed. */
export function run(file: string, args: string[], cwd: string, env = {}): Promise<Outcome> {
  const options = { cwd, env: { ...process.env, GITHUB_ACTIONS: "", ...env }, maxBuffer: 2 ** 28 };
  return new Promise((resolve) => {
    execFile(file, args, options, (error, stdout, stderr) => {
      const code = error === null ? 0 : Number(error.code ?? 128);
      resolve({ code, stdout, stderr, output: stdout + stderr });
    }).stdin?.end();
  });
}

/** The source of a tool.ts. `body` is what goes between the braces of `defineTool`, after the name. */
export function toolSource(name: string, body: string, preamble = "") {
  return `import { Type } from "@sinclair/typebox";
import { backfilled, defineTool, dropped, renamed, renamedValues } from "toolpin";
${preamble}
export default defineTool({
  name: ${JSON.stringify(name)},
  ${body}
});
`;
}

/** A user's project in a temporary folder, with this checkout's build installed as `toolpin`. */
export class Scratch {
  readonly root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "toolpin-")));

  constructor(files: Record<string, string> = {}) {
    folders.push(this.root);
    const modules = join(repository, "node_modules");
    fs.mkdirSync(this.path("node_modules"));
    fs.symlinkSync(repository, this.path("node_modules/toolpin"));
    for (const name of fs.readdirSync(modules).filter((entry) => !entry.startsWith("."))) {
      fs.symlinkSync(join(modules, name), this.path(`node_modules/${name}`));
    }
    this.write("package.json", '{ "name": "scratch", "type": "module" }\n');
    for (const [file, text] of Object.entries(files)) this.write(file, text);
  }

  path = (file: string) => join(this.root, file);
  read = (file: string) => fs.readFileSync(this.path(file), "utf8");
  exists = (file: string) => fs.existsSync(this.path(file));
  remove = (file: string) => fs.rmSync(this.path(file), { recursive: true });

  write(file: string, text: string | Uint8Array) {
    fs.mkdirSync(dirname(this.path(file)), { recursive: true });
    fs.writeFileSync(this.path(file), text);
  }

  edit(file: string, before: string | RegExp, after: string) {
    const edited = this.read(file).replace(before, () => after);
    if (edited === this.read(file)) throw new Error(`${file} does not hold ${before}`);
    this.write(file, edited);
  }

  tool(name: string, body: string, preamble = "") {
    this.write(`definitions/${name}/tool.ts`, toolSource(name, body, preamble));
    return this;
  }

  /** Every file's text by path, to show that a command changed nothing. */
  snapshot(folder = "."): Record<string, string> {
    const entries = fs.readdirSync(this.path(folder), { withFileTypes: true });
    return Object.fromEntries(
      entries.flatMap((entry) => {
        const file = relative(this.root, join(this.root, folder, entry.name));
        if (entry.name === "node_modules" || entry.name === ".git") return [];
        return entry.isDirectory()
          ? Object.entries(this.snapshot(file))
          : [[file, this.read(file)]];
      }),
    );
  }

  cli = (...args: string[]) => run(process.execPath, [bin, ...args], this.root);

  /** Runs a command that must succeed. */
  async must(...args: string[]) {
    const outcome = await this.cli(...args);
    if (outcome.code !== 0) throw new Error(`toolpin ${args.join(" ")} failed:\n${outcome.output}`);
    return outcome;
  }

  /** Strict tsc over the whole project. Returns the error lines. */
  async tsc(compilerOptions = {}) {
    const strict = { strict: true, noEmit: true, skipLibCheck: true, types: ["node"] };
    const options = { ...strict, target: "es2023", module: "nodenext", ...compilerOptions };
    this.write("tsconfig.json", JSON.stringify({ compilerOptions: options }));
    const { output } = await run(process.execPath, ["node_modules/typescript/bin/tsc"], this.root);
    return output.split("\n").filter((line) => /^\S/.test(line));
  }

  vitest = (...args: string[]) =>
    run(process.execPath, ["node_modules/vitest/vitest.mjs", "run", ...args], this.root, {
      NO_COLOR: "1",
    });

  /** Bundles one of the project's files for plain `node`, and returns the bundle's path. */
  async bundle(file: string) {
    const { build } = await import("esbuild");
    const outfile = this.path(`node_modules/.bundles/${crypto.randomUUID()}.mjs`);
    const entryPoints = [this.path(file)];
    await build({ entryPoints, outfile, bundle: true, format: "esm", packages: "external" });
    return outfile;
  }

  /** The exports of one of the project's files as it is now: by default `createToolbox`. */
  async load(file = "generated/index.ts") {
    return import(/* @vite-ignore */ await this.bundle(file));
  }
}
