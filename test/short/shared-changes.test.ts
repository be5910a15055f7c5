import { describe, expect, test } from "vitest";
import { bump } from "../../generator/commands/bump/bump.js";
import { checkCodes, codesOf } from "../history/project.js";
import { Editing } from "./project.js";

const libraries = {
  TypeBox: {
    object: (fields) => `Type.Object({ ${fields} })`,
    text: "Type.String()",
    list: "Type.Array(Shared)",
    optional: 'Type.Optional({ ...Shared, description: "Where to bill." })',
    derived: "Type.Partial(Shared)",
  },
  JSON: {
    object: (fields) => `{ type: "object", properties: { ${fields} } }`,
    text: '{ type: "string" }',
    list: '{ type: "array", items: Shared }',
    optional: '{ ...Shared, description: "Where to bill." }',
    derived: '{ type: "object", properties: { ...Shared.properties } }',
  },
  Zod: {
    object: (fields) => `z.object({ ${fields} })`,
    text: "z.string()",
    list: "z.array(Shared)",
    optional: 'Shared.describe("Where to bill.").optional()',
    derived: "Shared.partial()",
  },
};

describe.each(Object.entries(libraries))(
  "in %s",
  (_, { object, text, list, optional, derived }) => {
    const before = object(`zip: ${text}, country: ${text}`);
    const after = `withChanges(${object(`postcode: ${text}, country: ${text}`)}, [renamed("zip", "postcode"), renamedValues("country", { UK: "GB" })])`;

    test("a shared schema's changes reach each use, once", async () => {
      const body = (name: string) =>
        `input: ${object(`${name}: ${object(`stops: ${list}`)}, billing: ${optional}`)},`;
      const project = new Editing().share(before).say(body("order"));
      await project.say(`input: Shared, output: ${object("home: Shared")}`, "find").publish();
      await project.share(after).publish();
      expect(project.file(2, "find").step.changes).toContainEqual(
        expect.objectContaining({ side: "output", from: "home.zip", to: "home.postcode" }),
      );
      expect(JSON.stringify(project.snapshot("generated"))).not.toContain("x-toolpin");

      // The schema moves, and a new tool takes it up: neither applies its changes.
      project
        .say(`${body("trip")} changes: [renamed("order", "trip")]`)
        .say("input: Shared", "late");
      await project.publish();
      expect(project.file(3).step.changes).toHaveLength(1);
      expect(await project.publish()).toMatchObject({ published: [], updated: [] });
      expect(await checkCodes(project.root)).toEqual([]);
      const [old, now] = [
        { zip: "1", country: "UK" },
        { postcode: "1", country: "GB" },
      ];
      expect(await project.received("pay_v1", { order: { stops: [old] }, billing: old })).toEqual({
        trip: { stops: [now] },
        billing: now,
      });
    });

    test("a change of meaning reaches a schema that is made from the shared one", async () => {
      const project = new Editing().share(before).say(`input: ${object(`to: ${derived}`)}`);
      await project.publish();
      project.share(`withChanges(${before}, [converted("zip")])`);
      expect((await project.newest()).changes).toEqual([
        { kind: "converted", side: "input", path: "to.zip" },
      ]);
    });
  },
);

describe("gen asks", () => {
  const money = "Type.Object({ amount: Type.Number() })";
  const cents = `withChanges(${money}, [converted("amount")])`;

  test.each([
    ["in a tuple", "Type.Object({ a: Type.Tuple([Shared]) })", undefined],
    [
      "beside a like branch",
      "Type.Object({ a: Type.Union([Shared, Type.Object({ amount: Type.Number(), unit: Type.String() })]) })",
      undefined,
    ],
    [
      "in a recursive schema",
      "Type.Recursive((Self) => Type.Object({ a: Shared, next: Type.Optional(Self) }))",
      undefined,
    ],
    [
      "after a move that is not declared",
      "Type.Object({ a: Shared })",
      "Type.Object({ b: Shared })",
    ],
  ])("about a change %s", async (_, input, moved = input) => {
    const project = new Editing().share(money).say(`input: ${input}`);
    await project.publish();
    project.share(cents).say(`input: ${moved}`);
    expect(codesOf(await project.refused())).toEqual(["shared-change-unfollowed"]);
  });

  test("until the tool converts the field that holds the schema", async () => {
    const input = "input: Type.Object({ a: Type.Tuple([Shared]) }),";
    const project = new Editing().share(money).say(input);
    await project.publish();
    project.share(cents).say(`${input} changes: [converted("a")]`);
    await project
      .adapter("v1-to-v2", "({ a }) => ({ a: [{ amount: a[0].amount * 100 }] })")
      .publish();
    expect(await project.say(input).received("pay_v1", { a: [{ amount: 2 }] })).toEqual({
      a: [{ amount: 200 }],
    });
    expect(await checkCodes(project.root)).toEqual([]);
  });

  test("when a published line is altered", async () => {
    const region = (value: string) =>
      `withChanges(Type.String(), [renamedValues("", { eu: "${value}" })])`;
    const project = new Editing().share("Type.String()").say("input: Type.Object({ a: Shared })");
    await project.publish();
    await project.share(region("eu-west-1")).publish();
    expect(await project.received("pay_v1", { a: "eu" })).toEqual({ a: "eu-west-1" });
    expect(codesOf(await project.share(region("eu-north-1")).refused())).toEqual([
      "published-step-edited",
    ]);
  });

  test("when the field of a spent line changes again", async () => {
    const project = new Editing().share(cents).say("input: Type.Object({ a: Shared })");
    await project.publish();
    project.share(cents.replace("Number()", 'Number({ description: "Tenths." })'));
    expect(codesOf(await project.refused())).toEqual(["spent-line-unclear"]);
  });
});

test("in the versions form, bump gives a shared change its version", async () => {
  const project = new Editing().share("Type.Object({ zip: Type.String() })");
  await project.say("versions: { 1: { input: Type.Object({ to: Shared }) } }").publish();
  const schema = (more: string) =>
    `withChanges(Type.Object({ postcode: Type.String() }), [renamed("zip", "postcode"), ${more}])`;
  await bump(project.share(schema("")).root, { tool: "pay" });
  await project.publish();
  project.share(schema('renamedValues("postcode", { none: "" })'));
  expect(codesOf(await project.refused())).toEqual(["shared-change-pending"]);
  await bump(project.root, { tool: "pay" });
  await project.publish();
  expect([2, 3].map((number) => project.file(number).step.changes.length)).toEqual([1, 1]);
  expect(await project.received("pay_v1", { to: { zip: "none" } })).toEqual({
    to: { postcode: "" },
  });
});
