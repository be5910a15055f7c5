// Only tests of the source run this file. In dist/, scripts/precompile-templates.js takes its place.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import Handlebars from "handlebars";

export function compileTemplate(name: string): HandlebarsTemplateDelegate {
  const path = createRequire(import.meta.url).resolve(`#templates/${name}.hbs`);
  return Handlebars.compile(readFileSync(path, "utf8"), { noEscape: true, strict: true });
}
