const HOUR = 3_600_000;

/** Between them they move the year, the month, the weekday and the hour, and span a random choice. */
const OTHER_RUNS = [
  { later: 400 * 24 * HOUR + 7.3 * HOUR, random: 0 },
  { later: 200 * 24 * HOUR + 13.6 * HOUR, random: 0.999_999 },
];

/** What `compute` gives under other clocks and other luck. It must not be asynchronous. */
export function atAnotherTime<T>(compute: () => T): T[] {
  const [RealDate, realRandom] = [Date, Math.random];
  // `Date.now` itself may have been passed as a function, and then only the real clock moves it.
  const start = Date.now();
  const deadline = process.hrtime.bigint() + 2_000_000n;
  while (Date.now() === start && process.hrtime.bigint() < deadline);
  try {
    return OTHER_RUNS.map(({ later, random }) => {
      const now = (): number => RealDate.now() + Math.round(later);
      globalThis.Date = new Proxy(RealDate, {
        apply: () => new RealDate(now()).toString(),
        construct: (target, args) => Reflect.construct(target, args.length > 0 ? args : [now()]),
        get: (target, key) => (key === "now" ? now : Reflect.get(target, key)),
      });
      Math.random = () => random;
      return compute();
    });
  } finally {
    globalThis.Date = RealDate;
    Math.random = realRandom;
  }
}
