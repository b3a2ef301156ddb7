import type { InputRecord, Records } from '../input.js';
import { LineSplitter, type Splitter } from '../lines.js';

/**
 * The end of an object that another follows on its line. Valid JSON never holds this, even in a
 * string: there the quote would be escaped, or would close it and be followed by punctuation.
 */
const JOINT = /\}[ \t]{0,8}(?=\ufeff?\{ {0,8}"[^\s,:\]}])/y;
const LONGEST_JOINT = 20;
const NEWLINE = 0x0a;
const COMMA = 0x2c;

/** Every file is searched, and `indexOf` finds a brace several times faster than the pattern does. */
function jointEndsIn(text: string): number[] {
  const ends: number[] = [];
  for (let at = text.indexOf('}'); at >= 0; at = text.indexOf('}', at + 1)) {
    const next = text.charCodeAt(at + 1);
    if (next === NEWLINE || next === COMMA) continue;
    JOINT.lastIndex = at;
    if (JOINT.test(text)) ends.push(JOINT.lastIndex);
  }
  return ends;
}

/**
 * JSON Lines, where objects may also follow each other with no line break, as Firehose writes them
 * and as joined files have them. Each is numbered as if it had a line of its own.
 */
export class JsonLineSplitter implements Splitter {
  private readonly lines = new LineSplitter();
  /** What may be the start of a joint. */
  private held = '';
  private followsJoint = false;

  push(chunk: string): Records {
    const text = this.held + chunk;
    const ends = jointEndsIn(text);
    const start = ends.at(-1) ?? 0;
    const tail = Math.max(start, text.lastIndexOf('\n') + 1, text.length - LONGEST_JOINT);
    // Holding nothing saves a copy of the next chunk.
    const heldFrom = text.includes('}', tail) ? tail : text.length;
    const rest = text.slice(start, heldFrom);
    this.held = text.slice(heldFrom);
    if (ends.length === 0 && !this.followsJoint) return this.lines.push(rest);
    const records = ends.flatMap((end, at) => {
      const before = this.marked(this.lines.split(`${text.slice(ends[at - 1], end)}\n`));
      this.followsJoint = true;
      return before;
    });
    return records.concat(this.marked(this.lines.split(rest)));
  }

  end(): InputRecord[] {
    this.lines.split(this.held);
    this.held = '';
    return this.marked(this.lines.end());
  }

  private marked(records: InputRecord[]): InputRecord[] {
    if (this.followsJoint && records[0]) {
      records[0].sharesLine = true;
      this.followsJoint = false;
    }
    return records;
  }
}
