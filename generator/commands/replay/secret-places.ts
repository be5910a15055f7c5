// Which places in a call hold a secret: a field that is `writeOnly` or has `format: "password"`, in
// the call's own version or in any version that a step connects it with. In doubt a place is secret.
import type { VersionId } from "../../../runtime/core/catalog.js";
import type { Json } from "../../../runtime/core/json.js";
import {
  EACH,
  follow,
  keysOf,
  readMoves,
  reversed,
  valueAt,
  type Move,
  type Path,
} from "../../../runtime/core/path.js";
import type { Schema, SchemaObject } from "../../../runtime/core/schema-types.js";
import {
  fieldSchemas,
  possibleParts,
  restOf,
  schemasReaching,
  visitFields,
} from "../../../runtime/schema/view/index.js";
import type { Plan } from "../../plan/plan.js";
import { adaptedSteps } from "../../plan/run-fixtures.js";
import type { Project, Version } from "../../project/model.js";
import { branchesOf, findTool, findVersion } from "../../project/steps.js";

/** One way across a step. */
type Crossing = {
  to: Version;
  moves: Move[];
  /** A person's adapter may put a field that only one end has into any that only the other has. */
  isHandWritten: boolean;
  /** Whether a field that only `to` has is secret. Worked out on first use. */
  gainsSecret?: boolean;
};

export class SecretPlaces {
  readonly #crossings = new Map<Version, Crossing[]>();
  /** For each version, its schemas that are marked or that hold one which is. */
  readonly #marked = new Map<Version, ReadonlySet<Schema>>();
  /** The versions that have a mark, or are connected with one that has. */
  readonly #affected = new Set<Version>();
  readonly #markedOutputs = new Map<Version, SchemaObject>();

  constructor(
    private readonly project: Project,
    plan: Plan,
  ) {
    for (const version of project.tools.flatMap(({ versions }) => versions)) {
      const marked = schemasReaching(version.input, isMarked);
      this.#marked.set(version, marked);
      this.#crossings.set(version, []);
      if (marked.size > 0) this.#affected.add(version);
      const { output } = version;
      if (output && schemasReaching(output, isMarked).size > 0)
        this.#markedOutputs.set(version, output);
    }
    for (const { step, adapter } of adaptedSteps(project, plan, project.tools)) {
      const moves = readMoves(adapter.renames);
      const isHandWritten = adapter.owner !== "generated";
      this.#crossings.get(step.from)?.push({ to: step.to, moves, isHandWritten });
      this.#crossings.get(step.to)?.push({ to: step.from, moves: reversed(moves), isHandWritten });
      for (const { from, to } of branchesOf(project, step)) {
        this.#crossings.get(from)?.push({ to, moves: [], isHandWritten });
        this.#crossings.get(to)?.push({ to: from, moves: [], isHandWritten });
      }
    }
    for (const version of this.#affected)
      for (const { to } of this.#crossings.get(version) ?? []) this.#affected.add(to);
  }

  get isEmpty(): boolean {
    return this.#affected.size === 0;
  }

  versionsOf(tool: string): number[] {
    return findTool(this.project, tool)?.versions.map(({ number }) => number) ?? [];
  }

  /** The outermost secret places in `args`, which need not be valid. */
  in(id: VersionId, args: Json): Path[] {
    const version = findVersion(this.project, id);
    if (version === undefined || !this.#affected.has(version)) return [];
    const visit = (value: Json, path: Path): Path[] => {
      const isScalar = typeof value !== "object";
      if (value !== null && this.#isSecret(version, path, isScalar)) return [path];
      return [...keysOf(value)].flatMap((key) =>
        visit(valueAt(value, [key]) ?? null, [...path, key]),
      );
    };
    return visit(args, []);
  }

  /** The outermost places in a result that the output of any of the tool's versions marks. */
  inResult(tool: string, result: Json): Path[] {
    const outputs = (findTool(this.project, tool)?.versions ?? [])
      .map((version) => this.#markedOutputs.get(version))
      .filter((output) => output !== undefined);
    const visit = (value: Json, path: Path): Path[] => {
      if (outputs.some((output) => partsAlong(output, path).at(-1)?.some(isMarked))) return [path];
      return [...keysOf(value)].flatMap((key) =>
        visit(valueAt(value, [key]) ?? null, [...path, key]),
      );
    };
    return outputs.length === 0 ? [] : visit(result, []);
  }

  /** The outermost secret place on the way to `path`. The keys below it are secret too. */
  firstOn(id: VersionId, path: Path): Path | undefined {
    const version = findVersion(this.project, id);
    if (version === undefined || !this.#affected.has(version)) return undefined;
    return path
      .map((_, index) => path.slice(0, index + 1))
      .find((start) => this.#isSecret(version, start, false));
  }

  /** With `orBelow` a mark further down counts too: a string here may be an object elsewhere. */
  #isSecret(version: Version, path: Path, orBelow: boolean, passed: Version[] = []): boolean {
    const along = partsAlong(version.input, path);
    if (along.flat().some(isMarked)) return true;
    const here = along.at(-1) ?? [];
    const marked = this.#marked.get(version);
    if (here.some((part) => marked?.has(orBelow ? part : (part.propertyNames ?? true))))
      return true;
    return (this.#crossings.get(version) ?? []).some((crossing) => {
      const { to, moves, isHandWritten } = crossing;
      // A split and a later merge make a ring.
      if (passed.includes(to)) return false;
      const there = follow(path, moves);
      if (this.#isSecret(to, there, orBelow, [...passed, version])) return true;
      const leaves = isHandWritten && isDeclared(version, path) && !isDeclared(to, there);
      return leaves && this.#gainsSecret(version, crossing, passed);
    });
  }

  #gainsSecret(from: Version, crossing: Crossing, passed: Version[]): boolean {
    const { to, moves } = crossing;
    if (crossing.gainsSecret === undefined) {
      const paths: Path[] = [];
      visitFields(to.input, (_, path) => paths.push(path));
      const back = reversed(moves);
      crossing.gainsSecret = paths.some(
        (path) =>
          !isDeclared(from, follow(path, back)) &&
          this.#isSecret(to, path, true, [...passed, from]),
      );
    }
    return crossing.gainsSecret;
  }
}

function isMarked({ format, writeOnly }: SchemaObject): boolean {
  return writeOnly === true || format?.toLowerCase() === "password";
}

function isDeclared({ input }: Version, path: Path): boolean {
  return (partsAlong(input, path).at(-1)?.length ?? 0) > 0;
}

/** For the root and each place down to `path`, the schemas that may apply there, in any branch. */
function partsAlong(root: SchemaObject, path: Path): SchemaObject[][] {
  const along = [possibleParts(root, root)];
  for (const key of path) {
    const children = childSchemas(along.at(-1) ?? [], key).filter((child) => child !== false);
    // `true` has no parts, and would look like a field that is not declared.
    const parts = children.flatMap((child) => (child === true ? {} : possibleParts(child, root)));
    along.push([...new Set(parts)]);
  }
  return along;
}

function childSchemas(parts: SchemaObject[], key: Path[number]): Schema[] {
  return parts.flatMap((part): Schema[] => {
    const { prefixItems = [], items, contains, unevaluatedItems, patternProperties = {} } = part;
    const typed = (...schemas: (Schema | undefined)[]): Schema[] =>
      schemas.filter((schema) => typeof schema === "object");
    if (typeof key === "number")
      return typed(prefixItems[key] ?? items, contains, unevaluatedItems);
    if (key === EACH) {
      const values = [...Object.values(patternProperties), restOf(part)];
      return typed(...prefixItems, items, contains, unevaluatedItems, ...values);
    }
    const named = fieldSchemas(part, key);
    return named.length > 0 ? named : typed(restOf(part));
  });
}
