import { expect } from "vitest";
import { check } from "../../generator/commands/check/check.js";
import { generate } from "../../generator/commands/gen/generate.js";
import { publish } from "../../generator/commands/publish/publish.js";
import { rebase } from "../../generator/commands/rebase/rebase.js";
import { loadProject } from "../../generator/load/project.js";
import { git } from "../history/project.js";
import { Scratch } from "../support/scratch.js";

export const TOOL = "definitions/ticket/tool.ts";

const IMPORTS = `import { Type } from "@sinclair/typebox";
import { z } from "zod";
import { backfilled, converted, defineTool, renamed, renamedValues } from "toolpin";
`;

export const LIBRARIES = {
  typebox: {
    object: "Type.Object",
    text: "Type.String()",
    optional: "Type.Optional(Type.String())",
  },
  zod: { object: "z.object", text: "z.string()", optional: "z.string().optional()" },
};

/** A version: its fields, of which `name?` is optional, and any other keys as code. */
export type Spec = { fields: string[]; description?: string; rest?: string };

export function source(specs: Spec[], { short = false, library = "typebox" } = {}) {
  const { object, text, optional } = LIBRARIES[library];
  const field = (name: string) =>
    name.includes(":")
      ? name
      : name.endsWith("?")
        ? `${name.slice(0, -1)}: ${optional}`
        : `${name}: ${text}`;
  const body = ({ fields, description = "Open a ticket.", rest }: Spec, indent: string) =>
    [
      `description: "${description}",`,
      `input: ${object}({`,
      ...fields.map((one) => `  ${field(one)},`),
      "}),",
      rest ?? [],
    ]
      .flat()
      .map((line) => `${indent}${line}\n`)
      .join("");
  const versions = specs.map(
    (spec, index) => `    ${index + 1}: {\n${body(spec, "      ")}    },\n`,
  );
  const content = short ? body(specs.at(-1)!, "  ") : `  versions: {\n${versions.join("")}  },\n`;
  return `${IMPORTS}\nexport default defineTool({\n  name: "ticket",\n${content}});\n`;
}

/** A project in a sub-folder of a real repository, with the branches main and feature. */
export class Repo {
  readonly scratch = new Scratch({
    ".gitignore": "node_modules\n",
    "apps/my app/package.json": '{ "type": "module" }',
    "apps/my app/toolpin.config.json": '{ "scheme": "stable" }',
  });
  readonly root = this.scratch.path("apps/my app");

  constructor(readonly style: { short?: boolean; library?: string } = {}) {}

  git = (...args: string[]) => git(this.root, "-c", "core.editor=true", ...args);
  read = (file: string) => this.scratch.read(`apps/my app/${file}`);
  exists = (file: string) => this.scratch.exists(`apps/my app/${file}`);
  write = (file: string, text: string) => this.scratch.write(`apps/my app/${file}`, text);
  edit = (file: string, before: string | RegExp, after: string) =>
    this.scratch.edit(`apps/my app/${file}`, before, after);
  rebase = (resolved = false) => rebase(this.root, { ref: "main", resolved });

  async commit() {
    await this.git("add", "--all", ":/");
    await this.git("commit", "--allow-empty", "--message", "change");
  }

  /** Publishes the last of `specs`, with any other files, and commits. */
  async release(specs: Spec[], files: Record<string, string> = {}, draft = false) {
    for (const [file, text] of Object.entries({ [TOOL]: source(specs, this.style), ...files }))
      this.write(file, text);
    await (draft ? generate : publish)(this.root);
    await this.commit();
  }

  /** Runs each step on its branch, and ends on feature. */
  async diverge(...[base, theirs, ours]: (() => Promise<unknown>)[]) {
    await git(this.scratch.root, "init", "--initial-branch=main");
    await base();
    await this.git("branch", "feature");
    await theirs();
    await this.git("checkout", "feature");
    await ours();
    return this;
  }

  async conflict(...args: string[]) {
    await expect(this.git(...args)).rejects.toThrow("CONFLICT");
  }

  async versions(name = "ticket") {
    const { project } = await loadProject(this.root);
    return project.tools.find((tool) => tool.name === name)!.versions;
  }

  /** Each version's fields, joined by spaces. */
  async fields() {
    return (await this.versions()).map(({ input }) => Object.keys(input.properties!).join(" "));
  }

  async passes(allowDrafts = false) {
    expect((await check(this.root, { against: "main", allowDrafts })).problems).toEqual([]);
  }
}
