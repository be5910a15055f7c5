// Random histories, described field by field so that a test can work out where each value belongs.
// Nothing here comes from the generator or the runtime.

const NAMES = ["a", "b", "c", "d", "x1", "x2"];
const STYLES = ["closed", "closed", "open", "open", "map", "pattern", "allOf"];
const text = { type: "string" };

/** A field lives in the root, in one nested object, or in the items of one list. */
const HOLDERS = ["root", "box", "rows"];

/**
 * `{ styles, keys, fields }`. `keys` names the nested object and the list. A field is
 * `{ id, holder, name, required, nullable, default }`, and keeps its id through every version.
 */
function firstLayout(random, side) {
  const layout = {
    styles: Object.fromEntries(HOLDERS.map((holder) => [holder, random.pick(STYLES)])),
    keys: { box: "box", rows: "rows" },
    boxIsNullable: random.chance(0.3),
    fields: [],
  };
  for (const holder of ["root", "root", "root", "box", "rows", "rows"]) {
    const name = random.pick(freeNames(layout, holder));
    layout.fields.push(newField(random, side, holder, name));
  }
  return layout;
}

function newField(random, side, holder, name) {
  const [id, required] = [random.token("field"), random.chance(0.3)];
  const hasDefault = side === "input" && !required && random.chance(0.3);
  const nullable = random.chance(0.2);
  return { id, holder, name, required, nullable, ...(hasDefault && { default: `${id} default` }) };
}

export const fieldAt = (layout, holder, name) =>
  layout.fields.find((field) => field.holder === holder && field.name === name);

const freeNames = (layout, holder) => NAMES.filter((name) => !fieldAt(layout, holder, name));

const pathOf = ({ keys }, { holder, name }) =>
  ({ root: name, box: `${keys.box}.${name}`, rows: `${keys.rows}[].${name}` })[holder];

/** What a holder makes of a key that it does not declare: "entry", "undeclared" or "refused". */
export function kindOfKey({ styles }, holder, name) {
  const style = styles[holder];
  if (style === "pattern" || style === "allOf") return name.startsWith("x") ? "entry" : "refused";
  return { closed: "refused", open: "undeclared", map: "entry" }[style];
}

/** The next layout, its `changes` as source text, and `edits`: what became of each field, by id. */
function nextLayout(random, side, older, gone) {
  const newer = structuredClone(older);
  const option = side === "output" ? ', { side: "output" }' : "";
  const [edits, lines] = [{}, []];
  const isFree = (holder, name) => !fieldAt(older, holder, name) && !fieldAt(newer, holder, name);
  const kinds = ["rename", "rename", "move", "drop", "drop", "add", "return", "return", "holder"];

  const chosen = [random.pick(kinds), random.pick(kinds)];
  // Where a result loses one field and gains another, gen asks whether that is a rename.
  if (
    side === "output" &&
    chosen.includes("drop") &&
    chosen.some((kind) => /add|return/.test(kind))
  )
    chosen.pop();

  for (const kind of chosen) {
    const field = random.pick(newer.fields.filter(({ id }) => !edits[id]));
    const before = field && older.fields.find(({ id }) => id === field.id);
    const isLast = newer.fields.filter(({ holder }) => holder === field?.holder).length === 1;
    if (field && (kind === "rename" || kind === "move")) {
      const canMove = kind === "move" && !isLast && !older.boxIsNullable;
      const holder = (canMove && { root: "box", box: "root" }[field.holder]) || field.holder;
      const name = random.pick(NAMES.filter((one) => isFree(holder, one)));
      if (name === undefined) continue;
      Object.assign(field, { holder, name });
      edits[field.id] = { kind: "renamed" };
      lines.push(() => `renamed("${pathOf(older, before)}", "${pathOf(newer, field)}"${option})`);
    } else if (field && kind === "drop" && !isLast) {
      const ignore = side === "input" && (field.required || random.chance(0.3));
      newer.fields.splice(newer.fields.indexOf(field), 1);
      gone.push(field);
      edits[field.id] = { kind: "dropped", ignore, as: field.default };
      const path = pathOf(older, field);
      const as = field.default === undefined ? "" : `, { as: "${field.default}" }`;
      if (side === "input")
        lines.push(() => `dropped("${path}"${ignore ? ", { ignore: true }" : as})`);
      else if (field.required) lines.push(() => `backfilled("${path}", "backfill"${option})`);
    } else if (kind === "holder" && newer.keys.box === older.keys.box) {
      newer.keys.box = `${older.keys.box}_`;
      lines.push(() => `renamed("${older.keys.box}", "${newer.keys.box}"${option})`);
    } else if (kind === "add" || kind === "return") {
      const back = kind === "return" ? random.pick(gone) : undefined;
      const holder = back?.holder ?? random.pick(HOLDERS);
      const name = back?.name ?? random.pick(NAMES);
      if (!isFree(holder, name)) continue;
      // A name that comes back is the field that left.
      const left = gone.findLast((one) => one.holder === holder && one.name === name);
      // Ignoring it would then lose its value, so every call that has it would be refused.
      if (side === "input" && left?.required) continue;
      const added = {
        ...newField(random, side, holder, name),
        ...(left && { id: left.id, nullable: left.nullable }),
      };
      newer.fields.push(added);
      const isBackfilled = side === "input" && added.required;
      edits[added.id] = { kind: isBackfilled ? "backfilled" : "added" };
      if (isBackfilled) lines.push(() => `backfilled("${pathOf(newer, added)}", "backfill")`);
    }
  }
  const stillGone = gone.filter(({ holder, name }) => !fieldAt(newer, holder, name));
  gone.splice(0, Infinity, ...stillGone);
  return { ...newer, edits, changes: lines.map((line) => line()) };
}

function schemaOf(layout, holder = "root") {
  const fields = layout.fields.filter((field) => field.holder === holder);
  const properties = Object.fromEntries(
    fields.map(({ name, nullable, default: value }) => [
      name,
      { type: nullable ? ["string", "null"] : "string", default: value },
    ]),
  );
  const required = fields.filter((field) => field.required).map(({ name }) => name);
  if (holder === "root") {
    const box = schemaOf(layout, "box");
    properties[layout.keys.box] = layout.boxIsNullable ? { anyOf: [box, { type: "null" }] } : box;
    properties[layout.keys.rows] = { type: "array", items: schemaOf(layout, "rows") };
    required.push(layout.keys.box);
  }
  const object = { type: "object", properties, required };
  const patterned = {
    patternProperties: { "^x": { type: ["string", "null"] } },
    additionalProperties: false,
  };
  const only = (wanted) =>
    Object.fromEntries(
      Object.entries(properties).filter(([name]) => name.startsWith("x") === wanted),
    );
  return {
    closed: { ...object, additionalProperties: false },
    open: { ...object, additionalProperties: true },
    map: { ...object, additionalProperties: text },
    pattern: { ...object, ...patterned },
    allOf: {
      type: "object",
      allOf: [
        { type: "object", properties: only(false), ...patterned },
        { type: "object", properties: only(true), required },
      ],
    },
  }[layout.styles[holder]];
}

/** `{ input, output }`, each a list of layouts from the oldest, and `source`: the tool's `versions`. */
export function randomHistory(random) {
  const length = random.pick([3, 4, 5]);
  const layoutsOf = (side) => {
    const [layouts, gone] = [[{ ...firstLayout(random, side), edits: {}, changes: [] }], []];
    while (layouts.length < length) layouts.push(nextLayout(random, side, layouts.at(-1), gone));
    return layouts;
  };
  const [input, output] = [layoutsOf("input"), layoutsOf("output")];
  for (const layout of input.slice(1)) layout.isCustom = random.chance(0.3);
  const versions = input.map(
    (layout, index) => `${index + 1}: {
      description: "Version ${index + 1}.",
      verbatim: true,${layout.isCustom ? ' adapter: "custom",' : ""}
      input: ${JSON.stringify(schemaOf(layout))},
      output: ${JSON.stringify(schemaOf(output[index]))},
      changes: [${[...layout.changes, ...output[index].changes].join(", ")}],
    },`,
  );
  return { input, output, source: `versions: {\n${versions.join("\n")}\n},` };
}

/** A valid value, and its `leaves`: `{ holder, row, name, value }`. Made-up texts are all distinct. */
export function randomValue(random, layout, strayChance) {
  const leaves = [];
  const objectOf = (holder, row) => {
    const object = {};
    for (const name of NAMES) {
      const field = fieldAt(layout, holder, name);
      const isStray =
        !field && kindOfKey(layout, holder, name) !== "refused" && random.chance(strayChance);
      if (!isStray && !(field && (field.required || random.chance(0.5)))) continue;
      const special = [field?.nullable ? null : undefined, field?.default];
      const value = random.chance(0.3) ? random.pick(special) : undefined;
      object[name] = value === undefined ? random.token("value") : value;
      leaves.push({ holder, row, name, value: object[name] });
    }
    return object;
  };
  const value = objectOf("root");
  value[layout.keys.box] = layout.boxIsNullable && random.chance(0.2) ? null : objectOf("box");
  if (random.chance(0.7)) value[layout.keys.rows] = [objectOf("rows", 0), objectOf("rows", 1)];
  return { value, leaves };
}

export const read = (whole, { keys }, { holder, row, name }) =>
  ({ root: whole, box: whole[keys.box], rows: whole[keys.rows]?.[row] })[holder]?.[name];
