/** The calls admitted between two drains. */
class Wave {
  #calls = 0;
  #onEmpty: (() => void) | undefined;

  enter(): this {
    this.#calls++;
    return this;
  }

  leave(): void {
    if (--this.#calls === 0) this.#onEmpty?.();
  }

  /** Call once, when no more calls can enter. */
  async emptied(): Promise<void> {
    if (this.#calls > 0) await new Promise<void>((resolve) => (this.#onEmpty = resolve));
  }
}

/** Counts running handlers in waves, so that steady traffic cannot keep a drain waiting. */
export class InFlight {
  #wave = new Wave();
  #drained: Promise<void> = Promise.resolve();

  enter(): Wave {
    return this.#wave.enter();
  }

  drain(): Promise<void> {
    const emptied = this.#wave.emptied();
    this.#wave = new Wave();
    this.#drained = this.#drained.then(() => emptied);
    return this.#drained;
  }
}
