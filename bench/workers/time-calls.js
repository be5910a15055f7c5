import { interleave } from "../measure.js";

/**
 * Prints the microseconds of processor time that a call takes, by contestant and round. Each contestant
 * is given `calls` in turn, and `isRight` checks each of its answers.
 */
export async function timeCalls(dispatchers, calls, { isRight, repeats, warmUps, rounds }) {
  const timed = (dispatch) => async () => {
    const start = process.cpuUsage();
    for (let index = 0; index < repeats; index += 1) {
      const answer = await dispatch(calls[index % calls.length]);
      if (!isRight(answer)) throw new Error(`A wrong answer: ${JSON.stringify(answer)}`);
    }
    const { user, system } = process.cpuUsage(start);
    return (user + system) / repeats;
  };
  const contestants = Object.fromEntries(
    Object.entries(dispatchers).map(([name, dispatch]) => [name, timed(dispatch)]),
  );
  await interleave(contestants, warmUps);
  console.log(JSON.stringify(await interleave(contestants, rounds)));
}
