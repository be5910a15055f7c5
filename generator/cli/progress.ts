const REDRAW_MS = 100;

type Progress = { show(text: string): void; clear(): void };

/** One line on stderr that rewrites itself. It prints nothing unless stderr is a terminal. */
export function startProgress(): Progress {
  let drawnAt = performance.now();
  const draw = (text: string): void => {
    if (process.stderr.isTTY) process.stderr.write(`\r\u001b[K${text}`);
  };
  return {
    show(text) {
      if (performance.now() - drawnAt < REDRAW_MS) return;
      drawnAt = performance.now();
      draw(text);
    },
    clear: () => draw(""),
  };
}
