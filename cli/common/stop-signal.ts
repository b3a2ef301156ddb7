import { note } from './terminal.js';

/** Aborts at the first Ctrl-C or SIGTERM. A second one ends the process in the usual way. */
export function stopSignal(message = 'Stopping at a checkpoint.'): AbortSignal {
  const controller = new AbortController();
  const stop = () => {
    process.off('SIGINT', stop).off('SIGTERM', stop);
    note(message);
    controller.abort();
  };
  process.on('SIGINT', stop).on('SIGTERM', stop);
  return controller.signal;
}
