import { expect, test } from "vitest";
import { checkCodes, codesOf } from "../history/project.js";
import { Editing } from "./project.js";

const fields = (...names: string[]) =>
  `z.object({ ${names.map((name) => `${name}: z.string().optional()`).join(", ")} })`;
const step = (input: string, lines = "") => `input: ${input}, changes: [${lines}]`;

test.each([
  ["text", "z.string()", "1"],
  ["an object", "z.object({ id: z.string() })", { id: "1" }],
])(
  "a rename of %s in one branch is published while another keeps the name",
  async (_, type, to) => {
    const body = (name: string) =>
      `z.object({ via: z.discriminatedUnion("type", [
      z.object({ type: z.literal("email"), to: ${type} }),
      z.object({ type: z.literal("sms"), ${name}: ${type} }),
    ]) })`;
    const project = new Editing().say(step(body("to")));
    await project.publish();
    project.say(step(body("phone"), 'renamed("via.to", "via.phone")'));
    await project.publish();
    const [email, sms] = ["email", "sms"].map((kind) => ({ via: { type: kind, to } }));
    expect(await project.received("pay_v1", email)).toEqual(email);
    expect(await project.received("pay_v1", sms)).toEqual({ via: { type: "sms", phone: to } });

    const fixed = JSON.stringify(to);
    project.adapter(
      "v1-to-v2",
      `({ via }) => ({ via: via.type === "sms" ? { type: "sms", phone: via.to } : { type: "email", to: ${fixed} } })`,
    );
    expect(await checkCodes(project.root)).toContain("adapter-loses-field");
  },
);

test("a spent line may stay beside its copy with an id", async () => {
  const project = new Editing().say(step(fields("a")));
  await project.publish();
  const lines = ['renamed("a", "b")', 'renamed("b", "a")', 'renamed("a", "b", { id: "2" })'];
  for (const [index, name] of ["b", "a", "b"].entries())
    await project.say(step(fields(name), lines.slice(0, index + 1).join())).publish();
  expect(project.file(4).step.changes).toHaveLength(1);
  expect(await project.received("pay_v1", { a: "x" })).toEqual({ b: "x" });
});

test("a shared conversion applies once beside its copy, and stops a tool that missed the first", async () => {
  const money = (unit: string, lines = "") =>
    `withChanges(z.object({ amount: z.number().describe("In ${unit}.") }), [${lines}])`;
  const times100 = "({ amount }) => ({ amount: amount * 100 })";
  const project = new Editing().share(money("dollars")).say("input: Shared");
  await project.say("input: Shared", "late").publish();
  project.share(money("cents", 'converted("amount")'));
  await project.adapter("v1-to-v2", times100).adapter("v1-to-v2", times100, "late").gen();
  await project.publish({ tool: "pay" });

  project.share(money("millicents", 'converted("amount"), converted("amount", { id: "2" })'));
  const problems = await project.refused();
  expect(problems.map(({ file }) => file)).toEqual(["definitions/late/tool.ts"]);
  expect(problems[0].remedy).toContain("twice since late was published");
  expect((await project.newest()).changes).toEqual([expect.objectContaining({ id: "2" })]);
});

test("a shared field that is renamed twice says how to catch up", async () => {
  const shared = (name: string, lines = "") => `withChanges(${fields(name)}, [${lines}])`;
  const project = new Editing().share(shared("a")).say("input: Shared");
  await project.publish();
  project.share(shared("c", 'renamed("a", "b"), renamed("b", "c")'));
  expect((await project.refused())[0].remedy).toContain("Delete the earlier line");
  project.share(shared("c", 'renamed("b", "c")')).say(step("Shared", 'renamed("a", "c")'));
  await project.publish();
  expect(await project.received("pay_v1", { a: "x" })).toEqual({ c: "x" });
});

test("a field that returns a second time is asked about", async () => {
  const project = new Editing();
  const say = (names: string[], ...lines: string[]) => {
    project.say(step(fields(...names), lines.join()));
    project.edit("definitions/pay/tool.ts", "dropped,", "dropped, returned,");
    return project;
  };
  const back = 'returned("note")';
  await say(["a", "note"]).publish();
  await say(["a"], 'dropped("note", { ignore: true })').publish();
  const { plan } = await say(["a", "note"]).gen();
  expect(plan.warnings.map(({ remedy }) => remedy)).toEqual([
    expect.stringMatching(/^Add returned\("note"\) to changes/),
  ]);
  await say(["a", "note"], back).publish();
  await say(["a"], back, 'dropped("note", { ignore: true, id: "2" })').publish();
  expect(codesOf(await say(["a", "note"], back).refused())).toEqual(["spent-line-unclear"]);
  await say(["a", "note"], 'returned("note", { id: "2" })').publish();
  const call = { a: "x", note: "n" };
  for (const name of ["pay_v1", "pay_v3"]) expect(await project.received(name, call)).toEqual(call);
});
