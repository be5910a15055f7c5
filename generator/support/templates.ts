import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import type HandlebarsModule from "handlebars";
import { keyLiteral, oneLine, stringLiteral, valueLiteral } from "./code.js";

const require = createRequire(import.meta.url);
// Its one-file build, which loads in a third of the time.
const Handlebars: typeof HandlebarsModule = require("handlebars/dist/handlebars.min.js");

const engine = Handlebars.create();
engine.registerHelper({ string: stringLiteral, value: valueLiteral, key: keyLiteral, oneLine });

const templates = new Map<string, HandlebarsTemplateDelegate>();

/** Fills `templates/<name>.hbs`. Nothing is escaped, and a missing field is an error. */
export function render(name: string, data: object): string {
  let template = templates.get(name);
  if (template === undefined) {
    const path = require.resolve(`#templates/${name}.hbs`);
    template = engine.compile(readFileSync(path, "utf8"), { noEscape: true, strict: true });
    templates.set(name, template);
  }
  return template(data);
}

/** The options are fixed, so that the bytes do not depend on a project's own Prettier settings. */
export async function formatCode(code: string): Promise<string> {
  const [prettier, babel, estree] = await Promise.all([
    import("prettier/standalone"),
    import("prettier/plugins/babel"),
    import("prettier/plugins/estree"),
  ]);
  return prettier.format(code, {
    parser: "babel-ts",
    plugins: [babel.default, estree.default],
    printWidth: 100,
    embeddedLanguageFormatting: "off",
  });
}
