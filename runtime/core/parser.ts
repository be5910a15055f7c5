// A schema library's own parse of a call, for what its JSON cannot say: refinements and transforms.
import { outlineOf, schemasIn, type Outlined } from "./outline.js";
import type { JsonObject } from "./json.js";

/** As Standard Schema (standardschema.dev) has them. */
export type Issue = {
  readonly message: string;
  readonly path?: readonly (PropertyKey | { readonly key: PropertyKey })[] | undefined;
};
export type Parsed =
  { readonly value: unknown; readonly issues?: undefined } | { readonly issues: readonly Issue[] };

/** May change `args`. Throws `OutOfDate`, or whatever a refinement or a transform throws. */
export type Parser = (args: JsonObject) => Parsed | Promise<Parsed>;

/** tool.ts no longer says what it said when gen ran, so its schema could strip or misread a call. */
export class OutOfDate extends Error {}

type StandardSchema = {
  "~standard": { validate: Parser };
  safeParseAsync?(args: unknown): Promise<{ data?: unknown; error?: { issues: Issue[] } }>;
};

/** The parts of `typebox/value` that are used. Generated code passes them in. */
type TypeBoxValue = {
  Errors(schema: object, value: unknown): { instancePath: string; message: string }[];
  HasCodec(schema: object): boolean;
  DecodeUnsafe(context: Record<string, never>, schema: object, value: unknown): unknown;
};

/** The type of a version's `input` in a definition of either form. */
export type InputOf<Definition, Version extends number> = Definition extends {
  versions: infer Versions;
}
  ? Versions extends Record<Version, { input: infer Input }>
    ? Input
    : object
  : Definition extends { input: infer Input }
    ? Input
    : object;

export type OutputOf<Schema> = Schema extends {
  "~standard": { types?: { output: infer Output } | undefined };
}
  ? Output
  : unknown;

type Definition = { name: string } & (Outlined | { versions: Readonly<Record<number, Outlined>> });

/**
 * The parser of one version in `definition`. `outline` is what gen saw of it. Nothing is read until
 * the first call, so a stale tool fails alone and a large project starts no later.
 */
export function libraryParser(
  definition: Definition,
  version: number,
  outline: readonly string[],
  typebox?: TypeBoxValue,
): Parser {
  let parser: Parser | undefined;
  return (args) => {
    parser ??= parserOf(currentInput(definition, version, outline), typebox);
    return parser(args);
  };
}

function currentInput(definition: Definition, version: number, outline: readonly string[]): object {
  const declared = "versions" in definition ? definition.versions[version] : definition;
  const unseen = declared && outlineOf(declared).find((line) => !outline.includes(line));
  if (declared !== undefined && unseen === undefined) return declared.input;
  const edit = declared ? `it now has ${unseen}` : `it no longer has v${version}`;
  throw new OutOfDate(
    `The definition of ${definition.name} was edited after gen last ran: ${edit}. Run toolpin gen.`,
  );
}

function parserOf(schema: object, typebox: TypeBoxValue | undefined): Parser {
  if (isStandardSchema(schema)) return standardParser(schema);
  if (typebox !== undefined) return typeBoxParser(schema, typebox);
  throw new OutOfDate("The input is in another library than when gen last ran. Run toolpin gen.");
}

export function isStandardSchema(schema: object): schema is StandardSchema {
  return typeof Reflect.get(schema, "~standard")?.validate === "function";
}

function standardParser(schema: StandardSchema): Parser {
  const standard = schema["~standard"];
  const parseAsync =
    "_zod" in schema && mayWait(schema) ? schema.safeParseAsync?.bind(schema) : undefined;
  if (parseAsync === undefined) return (args) => standard.validate(args);
  // Zod's `validate` starts again when it meets a promise or a throw, and so runs refinements twice.
  return (args) =>
    parseAsync(args).then(({ data, error }) =>
      error ? { issues: error.issues } : { value: data },
    );
}

/** Whether a Zod schema has a function of its author's. Without one, its synchronous parse is safe and faster. */
function mayWait(schema: object): boolean {
  return schemasIn(schema).some(({ members: { transform, fn, checks } }) => {
    const kinds = Array.isArray(checks) ? checks.map((check) => check["_zod"].def.check) : [];
    return (
      (transform ?? fn) !== undefined ||
      kinds.some((kind) => kind === "custom" || kind === "property")
    );
  });
}

/** TypeBox's own `Decode` also converts values and removes the fields that an open object allows. */
function typeBoxParser(schema: object, typebox: TypeBoxValue): Parser {
  const hasCodec = typebox.HasCodec(schema);
  return (args) => {
    const issues = typebox.Errors(schema, args).map(({ instancePath, message }) => ({
      message,
      path: keysOf(instancePath),
    }));
    if (issues.length > 0) return { issues };
    return { value: hasCodec ? typebox.DecodeUnsafe({}, schema, args) : args };
  };
}

function keysOf(pointer: string): string[] {
  const [, ...keys] = pointer.split("/");
  return keys.map((key) => key.replaceAll("~1", "/").replaceAll("~0", "~"));
}
