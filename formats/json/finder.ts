import { MAX_NESTING, type FieldFinder, type Scan } from '../input.js';
import { childNamed, fieldTreeOf, type FieldNode } from './field-tree.js';
import { afterScalar, endOfPlainText, INVALID } from './scalars.js';
import { JsonTemplate } from './template.js';

const QUOTE = 0x22;
const COMMA = 0x2c;
const COLON = 0x3a;
const OPEN_LIST = 0x5b;
const CLOSE_LIST = 0x5d;
const OPEN_OBJECT = 0x7b;
const CLOSE_OBJECT = 0x7d;

const MAX_TEMPLATES = 4;
const MAX_SAMPLE_LENGTH = 4096;
/** Learning a template costs about as much as reading this many records without one. */
const MISSES_PER_LESSON = 500;

const afterSpace = (units: Uint16Array, at: number): number => {
  for (let unit = units[at]!; unit <= 0x20; unit = units[++at]!) {
    if (unit !== 0x20 && unit !== 0x0a && unit !== 0x09 && unit !== 0x0d) break;
  }
  return at;
};

/**
 * Checks a JSON record and finds the wanted fields in it, building nothing. It declines whatever is
 * invalid or rare: a wanted key that is escaped or repeated, or that leads to or through a list.
 */
export class JsonFinder implements FieldFinder {
  private readonly root: FieldNode;
  private readonly templates: JsonTemplate[] = [];
  private record = 0;
  private spans: Int32Array = new Int32Array(0);
  private row = 0;

  constructor(private readonly names: readonly string[]) {
    this.root = fieldTreeOf(names);
  }

  find(scan: Scan, units: Uint16Array, start: number, end: number, row: number): boolean {
    const { templates } = this;
    for (let index = 0; index < templates.length; index++) {
      if (!templates[index]!.matches(scan.text, start, end)) continue;
      templates[index]!.read(units, start, scan.spans, row);
      return true;
    }
    this.spans = scan.spans;
    this.row = row;
    const isLesson = this.record++ % MISSES_PER_LESSON === 0 && end - start <= MAX_SAMPLE_LENGTH;
    const first = afterSpace(units, start);
    const last = units[first] === OPEN_OBJECT ? this.object(units, first, this.root, 1) : INVALID;
    if (last === INVALID || afterSpace(units, last) !== end) return false;
    if (isLesson) this.learn(scan.text, start, end);
    return true;
  }

  private learn(text: string, start: number, end: number): void {
    const starts = this.names.map(
      (_, field) => Math.abs(this.spans[this.row + 2 * field]!) - start,
    );
    const fieldAt = (index: number) => starts.findIndex((at) => at === index || at === index + 1);
    const template = new JsonTemplate(text.slice(start, end), fieldAt);
    this.templates[Math.min(this.templates.length, MAX_TEMPLATES - 1)] = template;
  }

  private object(
    units: Uint16Array,
    at: number,
    within: FieldNode | undefined,
    depth: number,
  ): number {
    if (depth > MAX_NESTING) return INVALID;
    at = afterSpace(units, at + 1);
    if (units[at] === CLOSE_OBJECT) return at + 1;
    while (units[at] === QUOTE) {
      const close = endOfPlainText(units, at + 1);
      if (units[close] !== QUOTE) break;
      const place = within && childNamed(within, units, at + 1, close);
      if (place) {
        if (place.seenIn === this.record) break;
        place.seenIn = this.record;
      }
      at = afterSpace(units, close + 1);
      if (units[at] !== COLON) break;
      at = this.value(units, afterSpace(units, at + 1), place, depth);
      if (at === INVALID) break;
      at = afterSpace(units, at);
      if (units[at] !== COMMA) return units[at] === CLOSE_OBJECT ? at + 1 : INVALID;
      at = afterSpace(units, at + 1);
    }
    return INVALID;
  }

  private list(units: Uint16Array, at: number, depth: number): number {
    if (depth > MAX_NESTING) return INVALID;
    at = afterSpace(units, at + 1);
    if (units[at] === CLOSE_LIST) return at + 1;
    while ((at = this.value(units, at, undefined, depth)) !== INVALID) {
      at = afterSpace(units, at);
      if (units[at] !== COMMA) return units[at] === CLOSE_LIST ? at + 1 : INVALID;
      at = afterSpace(units, at + 1);
    }
    return INVALID;
  }

  private value(
    units: Uint16Array,
    at: number,
    place: FieldNode | undefined,
    depth: number,
  ): number {
    const field = place ? place.field : -1;
    if (units[at] === OPEN_LIST) return place ? INVALID : this.list(units, at, depth + 1);
    if (units[at] === OPEN_OBJECT)
      return field < 0 ? this.object(units, at, place, depth + 1) : INVALID;
    return afterScalar(units, at, this.spans, field < 0 ? -1 : this.row + 2 * field);
  }
}
