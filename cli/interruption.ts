const SIGNALS = ['SIGINT', 'SIGTERM'] as const;

/** Raised by Ctrl-C or a termination. A second one ends the process at once. */
export function interruption(): AbortSignal {
  const controller = new AbortController();
  const stop = (): void => {
    // Later, since signal-exit, which several libraries use, kills the process if it finds itself the only listener.
    setImmediate(() => {
      for (const signal of SIGNALS) process.off(signal, stop);
    });
    controller.abort();
  };
  for (const signal of SIGNALS) process.on(signal, stop);
  return controller.signal;
}
