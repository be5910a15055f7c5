/** A memo that keeps its `most` newest answers. An answer must depend on its key alone. */
export function remembering<T>(most: number): (key: string, make: () => T) => T {
  const known = new Map<string, T>();
  return (key, make) => {
    const answer = known.get(key) ?? make();
    known.set(key, answer);
    if (known.size > most) known.delete(known.keys().next().value ?? key);
    return answer;
  };
}
