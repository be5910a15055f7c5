import { keyLiteral, oneLine, stringLiteral, valueLiteral } from "./code.js";
import { compileTemplate } from "./compile-template.js";

const helpers = { string: stringLiteral, value: valueLiteral, key: keyLiteral, oneLine };
const templates = new Map<string, HandlebarsTemplateDelegate>();

/** Fills `templates/<name>.hbs`. Nothing is escaped, and a missing field is an error. */
export function render(name: string, data: object): string {
  const template = templates.get(name) ?? compileTemplate(name);
  templates.set(name, template);
  return template(data, { helpers });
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
