import { expect, test } from "vitest";
import { projectOf } from "../accounting/project.js";
import { object, text, textOrNull } from "./support.js";

test("under OpenAI's strict mode, a call can leave out a nullable field that was dropped", async () => {
  const older = object({ id: text, assignee: textOrNull, note: { ...textOrNull, default: null } }, [
    "id",
  ]);
  const changes = 'dropped("assignee"), dropped("note")';
  const { project } = await projectOf({
    update: { versions: [{ input: older }, { input: object({ id: text }, ["id"]), changes }] },
  });
  const { createToolbox } = await project.load();
  const toolbox = createToolbox({ handlers: { update: (args) => args } });
  const run = await toolbox.start({
    pins: { update: 1 },
    format: "openai-responses",
    strict: true,
  });
  const send = (assignee) =>
    run.dispatch({ name: run.tools[0].name, arguments: { id: "1", assignee, note: null } });

  expect((await send(null)).result).toEqual({ id: "1" });
  expect(await send({ set_to_null: true })).toMatchObject({ error: "schema_migration_failed" });
}, 60_000);
