/* global document, getComputedStyle */
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { after, before, test } from 'node:test';
import { jsonLines, workspace } from '../support/cli.js';
import {
  addressOf,
  minute,
  MORNING,
  ROLLING_SHOP,
  sale,
  serve,
  SHOP,
} from '../support/dashboard.js';
import { until } from '../support/kill.js';
import { runEvents } from '../support/run.js';
import { startChromium } from './servers/chromium.js';

let browser;
before(async () => (browser = await startChromium()));
after(() => browser.close());

/** Opens a page. `problems` gathers errors, policy violations, dialogs and outside requests. */
async function visit(t, url, options) {
  const page = await browser.newPage({ viewport: { width: 1400, height: 900 }, ...options });
  t.after(() => page.close());
  const problems = [];
  page.on('pageerror', (error) => problems.push(error.message));
  page.on('console', (message) => message.type() === 'error' && problems.push(message.text()));
  page.on('dialog', (dialog) => (problems.push('a dialog'), dialog.dismiss()));
  page.on('request', (request) => {
    if (new URL(request.url()).origin !== new URL(url).origin) problems.push(request.url());
  });
  await page.goto(url);
  const rows = (name) => page.getByRole('table', { name }).locator('tbody tr');
  const cells = (name) =>
    rows(name).evaluateAll((all) =>
      all.map((row) => [...row.cells].map((cell) => cell.textContent)),
    );
  const figure = (name) => page.getByRole('region', { name, exact: true }).locator('strong');
  const reading = (text) => page.locator('.reading').filter({ hasText: text }).waitFor();
  return { page, problems, rows, cells, figure, reading };
}

async function shop(t, hash = '', events = MORNING, options = {}) {
  const { store } = await runEvents(SHOP, events, { keepOpen: true });
  const { url } = await serve(t, store, { refreshMs: 200 });
  return { store, ...(await visit(t, url + hash, options)) };
}

test('a number goes from provisional to revised to final during a live run', async (t) => {
  const { start, write } = workspace(t);
  const dashboard = start(['dashboard', '--port', '0', '--refresh', '200ms']);
  t.after(() => dashboard.kill());
  const url = `${await addressOf(dashboard)}#results?window=${minute(0)}`;
  const { page, problems, cells, reading } = await visit(t, url);
  await page.getByText('There is no store at latemark.db').waitFor();

  const run = start(['run', write('shop.json', SHOP), '--input', '-']);
  t.after(() => run.kill());
  const send = (...events) => run.stdin.write(jsonLines(events));
  const picture = () => page.locator('.chart canvas').evaluate((canvas) => canvas.toDataURL());
  send(sale('r1', 'soho', 3100, 5));
  await reading(/^3,100provisional$/);
  send(sale('r2', 'soho', 1, 11));
  await reading(/^3,100revisable$/);
  const before = await picture();
  send(sale('r3', 'soho', 160, 8, 12));
  await reading(/^3,260revisable$/);
  await until('the chart to change', async () => (await picture()) !== before);
  send(sale('r4', 'soho', 1, 21));
  await reading(/^3,260final$/);
  assert.deepEqual(
    (await cells('Versions')).map(
      ([version, , , value, status]) => `${version} ${value} ${status}`,
    ),
    ['v4 3,260 final', 'v3 3,260 revisable', 'v2 3,100 revisable', 'v1 3,100 provisional'],
  );
  await page.getByText('+1 event: r3').waitFor();
  await page.getByText('running', { exact: true }).waitFor();
  run.stdin.end();
  assert.deepEqual(await once(run, 'exit'), [0, null]);
  await page.getByText('finished', { exact: true }).waitFor();
  assert.deepEqual(problems, []);

  dashboard.kill();
  await page.getByRole('alert').getByText('Is latemark dashboard still running?').waitFor();
});

test('a <script> key stays text on every page', async (t) => {
  const text = '<script>alert(1)</script><img src=x>';
  const events = [
    sale('a', text, 1, 1, 1, text),
    sale('b', '__proto__', 2, 2),
    sale('c', 'z', 1, 30),
    sale(text, text, 1, 2, 31),
    text,
  ];
  const { page, problems, rows, cells } = await shop(t, `#results?window=${minute(0)}`, events);
  const shows = async (table) => {
    await rows(table).filter({ hasText: text }).first().waitFor();
    assert.equal(await page.locator('main script, main img').count(), 0);
  };
  await shows('Keys');
  assert.deepEqual(
    (await cells('Keys')).map(([key]) => key),
    ['__proto__', text],
  );
  await page.getByRole('button', { name: text }).click();
  await page.getByRole('heading', { name: text }).waitFor();
  await page.getByRole('button', { name: 'Chart this key' }).click();
  await page.getByRole('heading', { name: `revenue, k ${text}` }).waitFor();
  await page.getByRole('link', { name: 'Health' }).click();
  await shows('Partitions');
  await page.getByRole('link', { name: 'Late events' }).click();
  for (const table of ['Dead letters', 'Rejected input', 'Absence alerts']) await shows(table);
  assert.deepEqual(problems, []);
});

test('sliders move the point along the frontier', async (t) => {
  const { page, problems, figure } = await shop(t, '#lab');
  const shows = (name, value) => figure(name).getByText(value, { exact: true }).waitFor();
  const frontier = () =>
    page
      .locator('.chart canvas')
      .last()
      .evaluate((canvas) => canvas.toDataURL());
  await shows('Too late', '1');
  await page.getByRole('slider', { name: 'Allowed lateness' }).press('Home');
  await shows('Too late', '2');
  const before = [await figure('Latency').textContent(), await frontier()];
  await page.getByRole('slider', { name: 'Delay' }).press('End');
  await shows('Too late', '0');
  await shows('In the first answer', '100%');
  assert.notEqual(await figure('Latency').textContent(), before[0]);
  assert.notEqual(await frontier(), before[1]);
  assert.match(await page.locator('pre').textContent(), /^delay: 20m\nallowedLateness: 0\n/);

  await page.getByRole('button', { name: 'Reset the sliders' }).click();
  await shows('Too late', '1');
  await page.getByRole('slider', { name: 'Window' }).press('End');
  await shows('Too late', '0');
  await page.getByLabel('Events', { exact: true }).selectOption('market');
  await page.getByText('Replaying 5,000 events').waitFor();
  assert.deepEqual(problems, []);
});

test('a window is chosen by a click on its bar, or by keyboard alone', async (t) => {
  const { page, problems, reading } = await shop(t);
  await reading(/^7provisional$/);
  await page.locator('.u-over').click({ position: { x: 30, y: 100 } });
  await reading(/^9final/);
  await page.getByText('lacks 1 diverted event').waitFor();

  await page.reload();
  await reading(/^9final/);
  const hasFocus = (selector) =>
    page.evaluate((it) => document.activeElement.matches(it), selector);
  const tabTo = (selector) =>
    until(selector, async () => (await page.keyboard.press('Tab'), hasFocus(selector)), {
      timeoutMs: 20_000,
    });
  await tabTo('.chart');
  await page.keyboard.press('ArrowRight');
  await reading(/^3,260revisable$/);
  await tabTo(`[data-id="Windows ${minute(20)}"]`);
  await page.keyboard.press('Enter');
  await reading(/^7provisional$/);
  assert.ok(await hasFocus('[aria-current=true]'), 'the redrawn table keeps the focus');
  assert.deepEqual(problems, []);
});

test('statuses differ without their colours, in light and in dark', async (t) => {
  const { page, reading } = await shop(t, '', MORNING, { colorScheme: 'dark' });
  await reading(/provisional/);
  const textures = await page.locator('.legend .status').evaluateAll((badges) =>
    badges.map((badge) => {
      const { backgroundImage, borderStyle } = getComputedStyle(badge, '::before');
      return `${backgroundImage.replace(/rgba?\(.*?\)/g, '')} ${borderStyle}`;
    }),
  );
  assert.equal(new Set(textures).size, 5);
  const red = () =>
    page.evaluate(() => Number(/\d+/.exec(getComputedStyle(document.body).backgroundColor)));
  assert.ok((await red()) < 40);
  await page.getByRole('button', { name: 'Switch between light and dark' }).click();
  await page.reload();
  await reading(/provisional/);
  assert.ok((await red()) > 220);
});

test('health shows six figures, and one that is unknown is not zero', async (t) => {
  const { page, figure, cells } = await shop(t, '#health');
  assert.equal(await figure('Reconciliation error').textContent(), 'unavailable');
  assert.deepEqual((await page.locator('.figure strong').allTextContents()).slice(0, 3), [
    '2m',
    '1',
    '1',
  ]);
  assert.equal(await page.locator('.figure').count(), 6);
  assert.deepEqual(
    (await cells('Partitions')).map((row) => row.slice(0, 2)),
    [
      ['main', 'holds the watermark'],
      ['spare', 'idle'],
    ],
  );
});

test('late events can be searched, and an empty or failed view says why', async (t) => {
  const { page, rows, store } = await shop(t, '#late');
  await rows('Rejected input').waitFor();
  await page.getByLabel('Search').fill('straggler');
  await rows('Rejected input').waitFor({ state: 'detached' });
  assert.equal(await rows('Dead letters').count(), 1);

  await page.getByRole('link', { name: 'Results' }).click();
  await page.getByLabel('Key', { exact: true }).fill('nowhere');
  await page.keyboard.press('Enter');
  await page.getByText('no results for the key nowhere').waitFor();
  store.database.exec('DROP TABLE panes_sales');
  await page.getByRole('alert').getByText('panes_sales').waitFor();
});

test('a span can be chosen, and a total that cannot be added reads unavailable', async (t) => {
  const { store } = await runEvents(ROLLING_SHOP, MORNING, { keepOpen: true });
  const { url } = await serve(t, store, { refreshMs: 200 });
  const { page, problems, cells, reading } = await visit(t, `${url}#results?consumer=sales`);
  await page.getByLabel('Span').selectOption('20m');
  await reading(/^3,267\.?0?provisional$/);
  assert.deepEqual((await cells('Windows'))[1], [
    '2026-03-02 09:00–09:20',
    '3,269.3',
    'revisable▲1',
  ]);
  await page.getByLabel('Measure').selectOption('buyers');
  await page.getByText('cannot be added over windows').waitFor();
  await page.getByRole('button', { name: 'Show single windows' }).click();
  await page.getByText('cannot be added over keys').waitFor();
  assert.deepEqual(
    (await cells('Windows')).map(([, value]) => value),
    ['1', '2', 'unavailable'],
  );

  await page.goto(`${url}#lab?consumer=monthly`);
  await page.getByLabel('For the contract').getByText('window: 1mo').waitFor();
  assert.deepEqual(problems, []);
});
