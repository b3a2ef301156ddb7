#!/usr/bin/env node
// The `apache-beam-worker` bin. Beam's container and our loopback pool start it.
import { parseArgs } from 'node:util';
import { messageOf } from '../contract/errors.js';
import { runnerLog } from '../runners/worker/runner-log.js';
import { Worker } from '../runners/worker/worker.js';
import '../pipelines/worker-steps.js';

// Beam passes further flags, which we do not need.
const text = { type: 'string' } as const;
const options = { id: text, control_endpoint: text, logging_endpoint: text };
const { values } = parseArgs({ strict: false, options });
const { id, control_endpoint: controlAddress, logging_endpoint: logAddress } = values;

if (typeof id !== 'string' || typeof controlAddress !== 'string') {
  console.error(
    'A Beam runner starts this: apache-beam-worker --id=ID --control_endpoint=HOST:PORT',
  );
  process.exit(2);
}

// A pool's workers end with it.
const isPooled = process.connected;
process.on('disconnect', () => process.exit());
process.send?.('loaded');

try {
  const logError = logAddress ? runnerLog(String(logAddress), id) : undefined;
  await new Worker(id, controlAddress, logError).serve();
  process.exit();
} catch (error) {
  // Runners cut the connection at the end of a job, and a pool's owner hears how the job ended.
  if (!isPooled) console.error(`The worker ${id} lost its runner: ${messageOf(error)}`);
  process.exit(1);
}
