import type { DeletionDocument } from '../model/document.js';
import { colorsFor, renderDocument } from './render.js';

/** What a command prints on standard output, in both forms, and how it exits. */
export interface Outcome {
  json: unknown;
  text: string;
  exit: number;
}

export function showing(document: DeletionDocument, exit: number, full = false): Outcome {
  return { json: document, text: renderDocument(document, full, colorsFor(process.stdout)), exit };
}

/** Raised by Ctrl-C or a termination. A second one ends the process at once. */
export function interruption(): AbortSignal {
  const controller = new AbortController();
  const stop = (): void => {
    for (const signal of SIGNALS) process.off(signal, stop);
    controller.abort();
  };
  for (const signal of SIGNALS) process.on(signal, stop);
  return controller.signal;
}

const SIGNALS = ['SIGINT', 'SIGTERM'] as const;
