// The two files that span the project. Every gen rewrites them, so their templates lay them out
// and Prettier, whose cost grows with the project, sees only the small parts.
import { posix } from "node:path";
import { CATALOG_FORMAT } from "../../runtime/core/catalog.js";
import type { Config, Project } from "../project/model.js";
import { generatedPath, importPath, typeNames } from "../project/names.js";
import { header, keyLiteral, stringLiteral, valueLiteral } from "../support/code.js";
import type { Files } from "../support/files.js";
import { render } from "../support/templates.js";

export function catalogPath(config: Config): string {
  return posix.join(config.generated, "catalog.ts");
}

function indexPath(config: Config): string {
  return posix.join(config.generated, "index.ts");
}

export function emitProjectFiles(project: Project): Files {
  return new Map([
    [catalogPath(project.config), emitCatalog(project)],
    [indexPath(project.config), emitIndex(project)],
  ]);
}

function emitCatalog({ config, tools, agents, routing }: Project): string {
  const names = typeNames(tools.map(({ name }) => name));
  return render("catalog", {
    header: header(`${config.definitions}/`),
    catalogFormat: CATALOG_FORMAT,
    config,
    tools: tools.map((tool) => ({
      name: `tool${names.get(tool.name)}`,
      from: importPath(catalogPath(config), generatedPath(config, tool, "index.ts")),
    })),
    agents: entryPerLine(agents),
    routing: entryPerLine(routing),
  });
}

function entryPerLine(record: Record<string, unknown>): string {
  const lines = Object.entries(record).map(
    ([key, value]) => `    ${keyLiteral(key)}: ${valueLiteral(value)},\n`,
  );
  return lines.length === 0 ? "{}" : `{\n${lines.join("")}  }`;
}

function emitIndex({ config, tools, agents }: Project): string {
  const rows = tools.flatMap((tool) => {
    const newest = tool.versions.at(-1);
    if (newest === undefined) return [];
    return {
      name: tool.name,
      needsHandler: tool.replacedBy === undefined && tool.removed === undefined,
      typeName: `${newest.typeName}Types`,
      newest: newest.typeName,
      from: importPath(indexPath(config), generatedPath(config, tool, "types.ts")),
    };
  });
  return render("index", {
    header: header(`${config.definitions}/`),
    tools: rows,
    handled: rows.filter(({ needsHandler }) => needsHandler),
    format: config.format,
    agents: Object.keys(agents).map(stringLiteral).join(" | ") || "never",
  });
}
