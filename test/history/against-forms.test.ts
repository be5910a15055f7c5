import { expect, test } from "vitest";
import { publish } from "../../generator/commands/publish/publish.js";
import { Repo, source, TOOL } from "../rebase/repo.js";
import { checkCodes, frozen } from "./project.js";

const V1 = { fields: ["region"] };
const mapped = (to: string) => ({
  ...V1,
  rest: `changes: [renamedValues("region", { eu: "${to}" })], untagged: "older",`,
});

test.each([true, false])(
  "history that is not in the source is held as strictly (short: %s)",
  async (short) => {
    const repo = new Repo({ short });
    const against = { against: "main", allowDrafts: true };
    const history = async (to: string) => {
      const specs = [V1, mapped(to), { ...V1, description: "Third." }];
      for (const count of [1, 2, 3].slice(repo.exists(frozen(1)) ? 1 : 0)) {
        repo.write(TOOL, source(specs.slice(0, count), repo.style));
        await publish(repo.root);
      }
      if (!short) repo.edit(TOOL, /1: [^]*(?=3: )/, "");
      await publish(repo.root);
      await repo.commit();
    };
    await repo.diverge(
      () => history("eu-west-1"),
      async () => {},
      async () => {},
    );
    expect(await checkCodes(repo.root, against)).toEqual([]);

    await repo.git("rm", frozen(2), frozen(3));
    expect(await checkCodes(repo.root, against)).toContain("published-deleted");
    await history("eu-north-1");
    expect(await checkCodes(repo.root, against)).toContain("published-step-edited");
  },
  60_000,
);
