import { follow, samePath, type Move, type Path } from "../../core/path.js";
import { linksBetween, type Link, type LinkedVersion } from "../version.js";

/** The renames of one step, leading away from the caller's version and back towards it. */
type Hop = { away: Move[]; home: Move[] };

/** What `version` calls the field that earlier or later versions have at `path`, nearest first. */
export function* namesIn(version: LinkedVersion, path: Path): Generator<Path> {
  const upward = linksBetween(version).map(({ declared }) => ({
    away: declared.forward,
    home: declared.back,
  }));
  for (const hops of [...routesDown(version.arrivals), upward]) {
    let parent: Path = path.slice(0, -1);
    const homeward: Move[][] = [];
    for (const { away, home } of hops) {
      parent = follow(parent, away);
      homeward.unshift(home);
      if (home.length === 0) continue;
      // The caller may have the parent's name right and only the field's wrong, or both wrong.
      for (const there of [[...parent, ...path.slice(-1)], path]) {
        const here = homeward.reduce<Path>(follow, there);
        if (!samePath(here, path)) yield here;
      }
    }
  }
}

function routesDown(arrivals: Link[]): Hop[][] {
  return arrivals.flatMap(({ declared, from }) => {
    const hop = { away: declared.back, home: declared.forward };
    const below = routesDown(from.arrivals);
    return below.length === 0 ? [[hop]] : below.map((hops) => [hop, ...hops]);
  });
}
