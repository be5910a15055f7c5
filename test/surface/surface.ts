// Everything that a user's program or script can depend on, one line for each.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import ts from "typescript";
import { RULES } from "../../dist/generator/analysis/diff/rules.js";
import { compareText } from "../../dist/runtime/core/json.js";
import { repository } from "../support/scratch.js";

const read = (file) => readFileSync(join(repository, file), "utf8");

/** Far enough to reach `SunsetReport.blocked[].blockers[].code`. */
const DEPTH = 5;
/** Values that users only pass along. Their fields are private. */
const OPAQUE = /\.(catalog|telemetry)$/;

/** Each export, with its members and the values of its string unions: error codes are among these. */
function exported() {
  const entries = Object.entries(JSON.parse(read("package.json")).exports)
    .filter(([path]) => !/internal|package\.json/.test(path))
    .map(([path, file]) => [join("toolpin", path), join(repository, file.replace(/js$/, "d.ts"))]);
  entries.push(["generated", join(repository, "generated/index.ts")]);
  const options = { module: ts.ModuleKind.NodeNext, strict: true, skipLibCheck: true, types: [] };
  const program = ts.createProgram(
    entries.map(([, file]) => file),
    options,
  );
  const checker = program.getTypeChecker();
  const isOurs = (symbol) =>
    symbol.declarations?.some((node) =>
      node.getSourceFile().fileName.startsWith(join(repository, "dist")),
    );

  const exports = entries.flatMap(([module, file]) =>
    checker
      .getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(file)))
      .map((symbol) => {
        const target =
          symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol;
        const isType = target.flags & ts.SymbolFlags.Type;
        const type = isType
          ? checker.getDeclaredTypeOfSymbol(target)
          : checker.getTypeOfSymbol(target);
        return { name: `${module}: ${symbol.name}`, type };
      }),
  );
  const membersOf = (type) => (type.isUnion() ? type.types : [type]);
  // What is exported under a name is recorded there alone.
  const isRecordedElsewhere = (type) =>
    type.aliasSymbol?.name === "Catalog" ||
    exports.some((other) =>
      type.aliasSymbol
        ? other.type.aliasSymbol === type.aliasSymbol
        : type.isUnion() && membersOf(type).every((one) => membersOf(other.type).includes(one)),
    );

  function partsOf(name, type, depth) {
    const within = (path, held, levels) => {
      const inner = checker.getNonNullableType(held);
      return OPAQUE.test(path) || isRecordedElsewhere(inner) ? [] : partsOf(path, inner, levels);
    };
    return membersOf(type).flatMap((member) => {
      if (member.isStringLiteral()) return [`${name} = ${member.value}`];
      if (depth === 0 || !(member.flags & ts.TypeFlags.StructuredType)) return [];
      const item = member.getNumberIndexType() ?? member.getStringIndexType();
      const parameters = [
        ...member.getCallSignatures(),
        ...member.getConstructSignatures(),
      ].flatMap((signature) => signature.parameters);
      const fields = member
        .getProperties()
        .filter((field) => isOurs(field) && !/^(__@|#)/.test(field.name));
      return [
        ...(item ? within(`${name}[]`, item, depth - 1) : []),
        ...parameters.flatMap((one, index) =>
          within(`${name}(${index})`, checker.getTypeOfSymbol(one), depth),
        ),
        ...fields.flatMap((field) => [
          `${name}.${field.name}`,
          ...within(`${name}.${field.name}`, checker.getTypeOfSymbol(field), depth - 1),
        ]),
      ];
    });
  }

  return exports
    .filter(({ name }) => !/^generated: (GetOrder|SearchDocs|SendInvoice)/.test(name))
    .flatMap(({ name, type }) => [
      name,
      ...(name.startsWith("generated") ? [] : partsOf(name, type, DEPTH)),
    ]);
}

export async function commands() {
  const folder = join(repository, "dist/generator/cli/commands");
  const files = readdirSync(folder).filter((name) => name.endsWith(".js"));
  return Promise.all(files.map(async (name) => (await import(join(folder, name))).command));
}

/**
 * No type lists the commands' problem codes, so the source is searched. `code: "..."` shows a new
 * one; a recorded one counts for as long as the source has it, since some are passed as arguments.
 */
function problemCodes(recorded) {
  const source = ["generator", "runtime/operations/fixtures"]
    .flatMap((folder) =>
      readdirSync(join(repository, folder), { recursive: true, encoding: "utf8" })
        .filter((file) => file.endsWith(".ts"))
        .map((file) => read(join(folder, file))),
    )
    .join("\n");
  return [
    ...[...source.matchAll(/\bcode: "([a-z-]+)"/g)].map(([, code]) => `problem: ${code}`),
    ...recorded.filter(
      (line) => line.startsWith("problem: ") && source.includes(`"${line.split(" ")[1]}"`),
    ),
  ];
}

export async function surface(recorded) {
  const flags = (await commands()).flatMap((command) =>
    [
      "",
      ...command.options.flatMap(({ long, argChoices }) => [
        ` ${long}`,
        ...(argChoices ?? []).map((choice) => ` ${long} ${choice}`),
      ]),
    ].map((flag) => `command: ${command.name()}${flag}`),
  );
  const rules = Object.keys(RULES).map((id) => `rule: ${id}`);
  return [...new Set([...exported(), ...flags, ...rules, ...problemCodes(recorded)])].toSorted(
    compareText,
  );
}
