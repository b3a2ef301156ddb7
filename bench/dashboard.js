// node bench/dashboard.js [EVENTS] [ROUNDS]
// The time from navigation until each page is drawn, in a new Chromium tab on a new server.
/* global document */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { LocalStore } from '../dist/index.js';
import { startChromium } from '../test/integration/servers/chromium.js';
import { addressOf } from '../test/support/dashboard.js';
import { BIN, emptyStore, execute, WORK, workload } from './measure.js';

const [events = 1_000_000, rounds = 5] = process.argv.slice(2).map(Number);

// Each makes about one result row, or a little more, for each event of the workload.
const SHAPES = {
  'Many windows': { window: '500ms' },
  'Many versions': { window: '1m', earlyEvery: { events: 1 } },
};

function buildStore(shape) {
  const [contract, store] = [join(WORK, 'dashboard.json'), emptyStore('dashboard')];
  const measures = { revenue: 'sum(value)', count: 'count' };
  const written = {
    events: { time: 'event_time', arrival: 'arrival_time', id: 'id', partition: 'partition' },
    watermark: { delay: '10s' },
    consumers: { sales: { key: 'key', allowedLateness: '2m', measures, ...shape } },
  };
  writeFileSync(contract, JSON.stringify(written));
  execute(process.execPath, [BIN, 'run', contract, '--input', workload(events), '--store', store]);
  const { database } = new LocalStore(store);
  const rows = database.prepare('SELECT COUNT(*) FROM panes_sales').pluck().get();
  database.close();
  return { store, rows: rows.toLocaleString('en-US') };
}

const browser = await startChromium();

async function firstViewMs(store, name) {
  const server = spawn(process.execPath, [BIN, 'dashboard', '--store', store, '--port', '0']);
  const page = await browser.newPage();
  try {
    await page.goto(`${await addressOf(server)}#${name}`, { waitUntil: 'commit' });
    const isDrawn = () => document.querySelector('main[aria-busy=false]') && performance.now();
    const elapsedMs = await (await page.waitForFunction(isDrawn)).jsonValue();
    const problem = await page.getByRole('alert').textContent();
    if (problem) throw new Error(problem);
    return elapsedMs;
  } finally {
    await page.close();
    server.kill();
    await once(server, 'exit');
  }
}

console.log('| Store | Result rows | Page | Median ms | Slowest ms |\n|---|--:|---|--:|--:|');
for (const [label, shape] of Object.entries(SHAPES)) {
  const { store, rows } = buildStore(shape);
  for (const name of ['results', 'health', 'late', 'lab']) {
    const times = [];
    while (times.length < rounds) times.push(Math.round(await firstViewMs(store, name)));
    times.sort((a, b) => a - b);
    console.log(`| ${label} | ${rows} | ${name} | ${times[rounds >> 1]} | ${times.at(-1)} |`);
  }
}
await browser.close();
