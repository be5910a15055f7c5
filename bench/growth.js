// How the time of gen grows with the size of one tool's schema.
import { bin, emptyProject, forgetOutput, write } from "./project.js";
import { compare, interleave, row } from "./measure.js";
import { spawnSync } from "node:child_process";
import { join } from "node:path";

const text = { type: "string" };
const range = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const fields = (count, make) => Object.fromEntries(range(count, make));
const object = (properties, required = []) => ({ type: "object", properties, required });

/** Each gives a tool's two inputs, and the `changes` between them. */
const CASES = {
  branches(count) {
    const branch = (index, name) =>
      object({ kind: { const: `kind${index}` }, [name]: text }, ["kind", name]);
    const input = (first) =>
      object({ action: { oneOf: range(count, (i) => branch(i, i === 0 ? first : `field${i}`)) } }, [
        "action",
      ]);
    return [[input("before"), input("after")], 'renamed("action.before", "action.after")'];
  },
  fields(count) {
    const input = (first) => object(fields(count, (i) => [i === 0 ? first : `field${i}`, text]));
    return [[input("before"), input("after")], 'renamed("before", "after")'];
  },
  values(count) {
    const input = (first) =>
      object({ code: { ...text, enum: range(count, (i) => (i === 0 ? first : `value${i}`)) } }, [
        "code",
      ]);
    return [[input("before"), input("after")], 'renamedValues("code", { before: "after" })'];
  },
  definitions(count) {
    const links = fields(count, (i) => [`to${i}`, { $ref: `#/$defs/Node${i}` }]);
    const input = (added) => ({
      ...object({ start: { $ref: "#/$defs/Node0" } }),
      $defs: fields(count, (i) => [
        `Node${i}`,
        object({ [`name${i}`]: text, ...links, ...(i === count - 1 && added) }),
      ]),
    });
    return [[input({}), input({ note: text })], ""];
  },
};

function projectOf([inputs, changes]) {
  const root = emptyProject();
  const versions = inputs.map(
    (input, index) =>
      `${index + 1}: { input: ${JSON.stringify(input)}, changes: [${index > 0 ? changes : ""}] },`,
  );
  write(
    root,
    "definitions/large/tool.ts",
    `import { defineTool, renamed, renamedValues } from "toolpin";
export default defineTool({ name: "large", versions: {\n${versions.join("\n")}\n} });\n`,
  );
  return root;
}

/** The processor time of a cold gen, in seconds. */
function coldGen(root) {
  const preload = join(import.meta.dirname, "workers/processor-time.js");
  return () => {
    forgetOutput(root);
    const { status, stderr } = spawnSync(process.execPath, ["--import", preload, bin, "gen"], {
      cwd: root,
      encoding: "utf8",
    });
    if (status !== 0) throw new Error(stderr);
    return Number(stderr.split("\n").at(-1));
  };
}

async function measure(work, large, small) {
  const times = await interleave(
    { large: coldGen(projectOf(large)), small: coldGen(projectOf(small)) },
    3,
  );
  row(work, compare(times.large, times.small, "s"));
}

export async function growth() {
  await measure("200 tagged branches, against 20", CASES.branches(200), CASES.branches(20));
  await measure("5,000 fields, against 500", CASES.fields(5000), CASES.fields(500));
  await measure("20,000 enum values, against 2,000", CASES.values(20_000), CASES.values(2000));
  const [inputs] = CASES.definitions(24);
  await measure(
    "24 mutual `$defs` in two versions, against one",
    [inputs, ""],
    [inputs.slice(0, 1), ""],
  );
}
