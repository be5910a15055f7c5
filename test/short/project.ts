import { generate } from "../../generator/commands/gen/generate.js";
import { publish } from "../../generator/commands/publish/publish.js";
import { loadProject } from "../../generator/load/project.js";
import { locateProblems } from "../../generator/support/locate.js";
import { refusal } from "../history/project.js";
import { Scratch } from "../support/scratch.js";

export const IMPORTS = `import { Type } from "@sinclair/typebox";
import { z } from "zod";
import { backfilled, converted, defineTool, dropped, renamed, renamedValues, sameMeaning, withChanges } from "toolpin";
`;

/** A project whose tool `pay` is rewritten in place. */
export class Editing extends Scratch {
  constructor(scheme = "suffix") {
    super({ "toolpin.config.json": JSON.stringify({ scheme }) });
  }

  /** The body starts on line 7. */
  say(body: string, name = "pay") {
    const shared = this.exists("definitions/shared/schemas.ts")
      ? 'import { Shared } from "../shared/schemas.js";'
      : "";
    this.write(
      `definitions/${name}/tool.ts`,
      `${IMPORTS}${shared}\nexport default defineTool({\nname: "${name}",\n${body}\n});\n`,
    );
    return this;
  }

  share(schema: string) {
    this.write("definitions/shared/schemas.ts", `${IMPORTS}export const Shared = ${schema};\n`);
    return this;
  }

  adapter(step: string, code: string, name = "pay") {
    this.write(`definitions/${name}/adapters/${step}.ts`, `export const upgrade = ${code};\n`);
    return this;
  }

  gen = () => generate(this.root);
  publish = (options = {}) => publish(this.root, options);
  refused = async () => locateProblems(this.root, await refusal(this.gen()));
  file = (version: number, name = "pay") =>
    JSON.parse(this.read(`definitions/${name}/published/v${version}.json`));

  async newest(name = "pay") {
    const { project, problems } = await loadProject(this.root);
    if (problems.length > 0) throw new Error(JSON.stringify(problems));
    return project.tools.find((tool) => tool.name === name)!.versions.at(-1)!;
  }

  /** What the handler gets. */
  async received(name: string, args: unknown, tool = "pay") {
    const { createToolbox, catalog } = await this.load();
    let got;
    const handler = (given) => ((got = given), {});
    const handlers = Object.fromEntries(
      catalog.tools.map((one) => [one.name, one.name === tool ? handler : () => ({})]),
    );
    const result = await createToolbox({ handlers }).dispatch({ name, arguments: args });
    return result.ok ? got : result.error.code;
  }
}
