// Everything that a user's program or script can depend on, one line for each.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import ts from "typescript";
import { RULES } from "../../dist/generator/compat/rules.js";
import { compareText } from "../../dist/runtime/json.js";
import { repository } from "../support/scratch.js";

const read = (file) => readFileSync(join(repository, file), "utf8");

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
  // What is exported under a name is recorded there alone. A catalog's fields are private.
  const isRecordedElsewhere = (type) =>
    type.aliasSymbol?.name === "Catalog" ||
    exports.some((other) =>
      type.aliasSymbol
        ? other.type.aliasSymbol === type.aliasSymbol
        : type.isUnion() && membersOf(type).every((one) => membersOf(other.type).includes(one)),
    );

  function partsOf(name, type, depth) {
    const within = (path, symbol, levels) => {
      const inner = checker.getNonNullableType(checker.getTypeOfSymbol(symbol));
      return isRecordedElsewhere(inner) ? [] : partsOf(path, inner, levels);
    };
    return membersOf(type).flatMap((member) => {
      if (member.isStringLiteral()) return [`${name} = ${member.value}`];
      if (depth === 0) return [];
      const parameters = member.getCallSignatures().flatMap((signature) => signature.parameters);
      const fields = member
        .getProperties()
        .filter((field) => isOurs(field) && !/^(__@|#)/.test(field.name));
      return [
        ...parameters.flatMap((one, index) => within(`${name}(${index})`, one, depth)),
        ...fields.flatMap((field) => [
          `${name}.${field.name}`,
          ...within(`${name}.${field.name}`, field, depth - 1),
        ]),
      ];
    });
  }

  return exports
    .filter(({ name }) => !/^generated: (GetOrder|SearchDocs|SendInvoice)/.test(name))
    .flatMap(({ name, type }) => [
      name,
      ...(name.startsWith("generated") ? [] : partsOf(name, type, 1)),
    ]);
}

export async function commands() {
  const folder = join(repository, "dist/generator/cli/commands");
  const files = readdirSync(folder).filter((name) => name.endsWith(".js"));
  return Promise.all(files.map(async (name) => (await import(join(folder, name))).command));
}

export async function surface() {
  const flags = (await commands()).flatMap((command) =>
    ["", ...command.options.map(({ long }) => ` ${long}`)].map(
      (flag) => `command: ${command.name()}${flag}`,
    ),
  );
  const rules = Object.keys(RULES).map((id) => `rule: ${id}`);
  return [...new Set([...exported(), ...flags, ...rules])].toSorted(compareText);
}
