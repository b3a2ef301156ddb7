import { appendFileSync, copyFileSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';

export const WINDOW_MS = 1000;
const START_MS = Date.UTC(2026, 2, 1);
const COLUMNS = ['id', 't', 'k', 'other', 'v', 'note'];
/** A window's n-th event has the value 10^n, so the digits of a total say how often each counted. */
const EVENTS_IN_A_WINDOW = 24;

/** A producer's log, and what rotation and backups make of it. */
export class Logs {
  /** Every event whose writing has begun. */
  events = [];
  archives = [];
  #window = 0;
  #names = 0;
  /** The event whose line is torn, and the rest of that line. */
  #torn;

  constructor(dir, format) {
    Object.assign(this, { dir, format, live: join(dir, `app.${format}`) });
    this.#truncate();
  }

  get paths() {
    return [...this.archives, this.live];
  }

  append(count, kind) {
    this.finishLine();
    for (let n = 0; n < count; n++) appendFileSync(this.live, this.#nextLine(n ? 'usual' : kind));
  }

  tear(share) {
    this.finishLine();
    const line = Buffer.from(this.#nextLine('usual'));
    const cut = 1 + Math.floor(share * (line.length - 2));
    appendFileSync(this.live, line.subarray(0, cut));
    this.#torn = { event: this.events.at(-1), rest: line.subarray(cut) };
  }

  finishLine(path = this.live) {
    if (this.#torn) appendFileSync(path, this.#torn.rest);
    this.#torn = undefined;
  }

  /** The writer finishes a torn line in the renamed file, unless it has died. */
  rotate(hasDied) {
    const archive = this.#newArchive('');
    renameSync(this.live, archive);
    if (hasDied && this.#torn) this.#torn.event.isCutShort = true;
    if (hasDied) this.#torn = undefined;
    this.finishLine(archive);
    this.#truncate();
  }

  gzip(choice) {
    const plain = this.archives.filter((path) => !path.endsWith('.gz'));
    const path = plain[choice % plain.length];
    if (!path) return;
    writeFileSync(`${path}.gz`, gzipSync(readFileSync(path)));
    rmSync(path);
    this.archives[this.archives.indexOf(path)] = `${path}.gz`;
  }

  copy(choice) {
    const path = this.paths.at(-1 - (choice % this.paths.length));
    copyFileSync(path, this.#newArchive(path.endsWith('.gz') ? '.gz' : ''));
  }

  #newArchive(suffix) {
    this.archives.push(join(this.dir, `app-${++this.#names}.${this.format}${suffix}`));
    return this.archives.at(-1);
  }

  #truncate() {
    writeFileSync(this.live, this.format === 'csv' ? `${COLUMNS}\n` : '');
  }

  #nextLine(kind) {
    const countIn = (window) => this.events.filter((event) => event.window === window).length;
    const number = this.events.length;
    if (number % 3 === 0 || countIn(this.#window) === EVENTS_IN_A_WINDOW) this.#window++;
    const earlier = this.#window - 1 - (number % 4);
    const isLate = kind === 'late' && countIn(earlier) < EVENTS_IN_A_WINDOW;
    const window = isLate ? earlier : this.#window;
    const digit = countIn(window);
    const startMs = START_MS + window * WINDOW_MS;
    const fields = {
      id: `e${number}`,
      t: startMs + digit,
      k: 'ab'[number % 2],
      other: 'x',
      v: `1${'0'.repeat(digit)}`,
      note: kind === 'noteless' ? '' : 'crème 日本',
    };
    this.events.push({ ...fields, window, startMs, digit });
    return `${this.format === 'csv' ? Object.values(fields) : JSON.stringify(fields)}\n`;
  }
}
