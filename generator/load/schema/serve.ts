// From a schema as its author wrote it, in any library, to the JSON that a model is shown.
import type { Json, JsonObject } from "../../../runtime/core/json.js";
import type { SchemaObject } from "../../../runtime/core/schema-types.js";
import { visitSchemas } from "../../../runtime/schema/walk.js";
import { exportSchema } from "../../sources/index.js";
import type { Library, Side } from "../../sources/library.js";
import type { SchemaFault } from "../../sources/non-json.js";
import { withoutSharedChanges } from "../shared-marks.js";
import { checkInputSchema, checkSchema } from "./check.js";
import { normalise } from "./normalise.js";
import { differsOnlyInSpelling, keepBuiltInPatterns } from "./spelling.js";
import { findStrippedFields } from "./stripping.js";

type Options = {
  verbatim: boolean;
  isPublished: boolean;
  /** This side's schema in the published file whose spelling is kept, and that file's record of it. */
  earlier?: SchemaObject;
  recorded?: Json;
};

export type ServedSchema = {
  /** Both mean nothing if there are faults. */
  schema: SchemaObject;
  exported: SchemaObject;
  faults: SchemaFault[];
  /** Absent for plain JSON and TypeBox 0.34. */
  library?: Library;
  needsParsing: boolean;
  recorded?: JsonObject;
};

const VERBATIM_EXPORT: SchemaFault = {
  at: [],
  message: "A verbatim schema is served as it is written, and this one is not written as JSON.",
  remedy: "Remove verbatim, or give the JSON Schema itself.",
};

export function serveSchema(written: object, side: Side, options: Options): ServedSchema {
  const { verbatim, isPublished, earlier } = options;
  const { json, library, notes } = exportSchema(written, side);
  const refused = (faults: SchemaFault[]): ServedSchema => ({
    schema: {},
    exported: {},
    faults,
    needsParsing: false,
  });
  if (notes.faults.length > 0) return refused(notes.faults);
  if (verbatim && library?.alwaysParses === true) return refused([VERBATIM_EXPORT]);
  const faults = (side === "input" ? checkInputSchema : checkSchema)(json, isPublished);
  if (faults.length === 0 && verbatim) faults.push(...findCounterIds({ ...json }));
  if (faults.length > 0) return refused(faults);

  // Leaves TypeBox's symbols and every `undefined` behind.
  const exported: SchemaObject = JSON.parse(JSON.stringify(json));
  const plain = withoutSharedChanges(exported);
  const normal = verbatim ? plain : normalise(plain);
  if (library === undefined) return { schema: normal, exported, faults, needsParsing: false };

  if (side === "input" && library.strips === true)
    faults.push(...findStrippedFields(plain, normal));
  const { schema, recorded } = keepBuiltInPatterns(normal, notes.builtInPatterns, options.recorded);
  const isSame = earlier !== undefined && differsOnlyInSpelling(schema, earlier, library.sorts);
  const needsParsing = library.alwaysParses === true || notes.needsParsing;
  return { schema: isSame ? earlier : schema, exported, faults, library, needsParsing, recorded };
}

/** Normalising removes these ids; a verbatim schema would carry them into its hash. */
function findCounterIds(schema: SchemaObject): SchemaFault[] {
  const faults: SchemaFault[] = [];
  visitSchemas(schema, (node, at) => {
    if (
      Reflect.get(node, Symbol.for("TypeBox.Hint")) !== "Recursive" ||
      !/^T\d+$/.test(String(node.$id))
    )
      return;
    faults.push({
      at,
      message:
        "Type.Recursive numbers its $id by load order, and a verbatim schema keeps that $id.",
      remedy: 'Name it: Type.Recursive((Self) => ..., { $id: "Node" }).',
    });
  });
  return faults;
}
