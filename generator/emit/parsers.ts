// How generated code reaches a schema library in tool.ts: for its parse, and for its output type.
import type { Tool, Version } from "../project/model.js";
import { importPath } from "../project/names.js";
import { Expression, stringLiteral } from "../support/code.js";
import { bracketed } from "../support/layout.js";

const FIELD = "      parser: ";

type LibraryImports = { definition: string; standard: boolean; typebox: boolean };

/** What `file` must import. Where no library parses, it imports nothing of tool.ts. */
export function libraryImports(file: string, tool: Tool): LibraryImports | undefined {
  const used = new Set(tool.versions.flatMap(({ parser }) => parser?.library ?? []));
  if (used.size === 0) return undefined;
  const definition = importPath(file, tool.file);
  return { definition, standard: used.has("standard"), typebox: used.has("typebox") };
}

export function parserCode({ number, parser }: Version): Expression | undefined {
  if (parser === undefined) return undefined;
  const typebox = parser.library === "typebox" ? ", { DecodeUnsafe, Errors, HasCodec }" : "";
  const lines = parser.outline.map(stringLiteral);
  // With the room that it takes as a field of a version.
  const call = bracketed(`${FIELD}libraryParser(definition, ${number}, [`, lines, `]${typebox})`);
  return new Expression(call.slice(FIELD.length).replaceAll("\n", "\n      "));
}

/** The name of the type that the library makes of a version's arguments, if one parses them. */
export function parsedName({ typeName, number, parser }: Version): string | undefined {
  return parser && `${typeName}V${number}Parsed`;
}

export function parsedType({ number, parser }: Version): string {
  const input = `InputOf<typeof definition, ${number}>`;
  return parser?.library === "typebox" ? `StaticDecode<${input}>` : `OutputOf<${input}>`;
}
