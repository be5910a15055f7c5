import { beforeAll, expect, test } from "vitest";
import { integer, list, object, open, projectOf, text } from "./project.js";

const CAUTION = "the unit or meaning may differ";
const timer = (shape, mark) => ({
  versions: [
    { input: shape({ [`minutes${mark}`]: integer, "name?": text }) },
    {
      input: shape({ [`seconds${mark}`]: integer, "label?": text }),
      changes: 'renamed("minutes", "seconds"), converted("seconds"), renamed("name", "label")',
    },
    {
      input: shape({ [`length${mark}`]: integer, "label?": text }),
      changes: 'renamed("seconds", "length")',
    },
  ],
  upgrade: "({ minutes, name }) => ({ seconds: minutes && minutes * 60, label: name })",
});

let call;
beforeAll(async () => {
  ({ call } = await projectOf({
    closed: timer(object, "?"),
    required: timer(object, ""),
    open: timer(open, "?"),
    laps: {
      versions: [
        { input: object({ laps: list(object({ time: integer })) }) },
        {
          input: object({ rounds: list(object({ time: integer })) }),
          changes: 'renamed("laps", "rounds"), converted("rounds[].time")',
        },
      ],
      upgrade: "({ laps }) => ({ rounds: laps.map(({ time }) => ({ time: time * 60 })) })",
    },
  }));
}, 120_000);

test.each([
  ["closed_v2", { minutes: 2 }, 'Send "seconds" instead of "minutes"'],
  ["closed_v3", { minutes: 2 }, 'Send "length" instead of "minutes"'],
  ["closed_v1", { seconds: 2 }, 'Send "minutes" instead of "seconds"'],
  ["required_v2", { minutes: 2 }, 'Send "seconds" instead of "minutes"'],
  ["open_v2", { minutes: 2 }, 'Send "seconds" instead of "minutes"'],
  ["open_v1", { minutes: 1, seconds: 2 }, '"seconds" stands for "minutes"'],
  ["laps_v2", { laps: [{ time: 2 }] }, 'Send "rounds" instead of "laps"'],
])("%s tells the sender of %j not to keep the value", async (name, args, remedy) => {
  const { hint } = await call(name, args);
  expect(hint).toContain(remedy);
  expect(hint).toContain(CAUTION);
});

test.each(["closed_v2", "open_v2"])(
  "%s says only the name of a field that kept its meaning",
  async (name) => {
    expect((await call(name, { name: "tea" })).hint).toBe('Send "label" instead of "name".');
  },
);
