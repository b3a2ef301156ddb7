import { isAscii, isUtf8 } from 'node:buffer';
import { UsageError } from '../contract/errors.js';
import { peek, type Bytes } from './bytes.js';

/** Stands for bytes that are not text. No valid input decodes to a lone surrogate. */
const DAMAGE = '\ud800';
const WINDOWS_1252 = '€\x81‚ƒ„…†‡ˆ‰Š‹Œ\x8dŽ\x8f\x90‘’“”•–—˜™š›œ\x9džŸ';

/** Text with `\n` for every line ending and no byte order mark, from UTF-8, UTF-16 or ANSI. */
export async function* decoded(bytes: Bytes, name: string, warn: (message: string) => void) {
  const { head, whole } = await peek(bytes, 4);
  const decode = decoderFor(head, name, warn);
  let isStart = true;
  let followsReturn = false;
  const normalise = (text: string) => {
    if (text === '') return text;
    if ((isStart && text[0] === '\ufeff') || (followsReturn && text[0] === '\n'))
      text = text.slice(1);
    [isStart, followsReturn] = [false, text.endsWith('\r')];
    return text.includes('\r') ? text.replace(/\r\n?/g, '\n') : text;
  };
  for await (const chunk of whole) yield normalise(decode(chunk));
  yield normalise(decode());
}

/** The same for a small file that is read whole. */
export function decodeWhole(bytes: Buffer, name: string, warn: (message: string) => void): string {
  const decode = decoderFor(bytes, name, warn);
  return (decode(bytes) + decode()).toWellFormed();
}

/** Without a chunk, it returns what it had held back. */
type Decoder = (chunk?: Buffer) => string;

function decoderFor(head: Buffer, name: string, warn: (message: string) => void): Decoder {
  const start = head.toString('latin1', 0, 4).replace(/[\t-~]/g, 'a');
  if (['\xff\xfe\0\0', '\0\0\xfe\xff'].includes(start)) {
    throw new UsageError(`${name} is UTF-32. Save it as UTF-8.`);
  }
  const isLittle = start.startsWith('\xff\xfe') || start === 'a\0a\0';
  if (!isLittle && !start.startsWith('\xfe\xff') && start !== '\0a\0a') {
    return utf8Decoder(() => warn(`${name} is not UTF-8, and is read as Windows-1252.`));
  }
  const decoder = new TextDecoder(isLittle ? 'utf-16le' : 'utf-16be');
  return (chunk) => decoder.decode(chunk, { stream: chunk !== undefined });
}

/** The first line that is not ASCII decides between UTF-8 and a spreadsheet's Windows-1252. */
function utf8Decoder(onAnsi: () => void): Decoder {
  let encoding: 'utf8' | 'ansi' | undefined;
  let isJson: boolean | undefined;
  let held: Buffer = Buffer.alloc(0);
  const decodeLine = (line: Buffer) => {
    if (isAscii(line)) return line.toString('latin1');
    if (encoding === undefined) {
      encoding = isJson || isUtf8(line) ? 'utf8' : 'ansi';
      if (encoding === 'ansi') onAnsi();
    }
    if (encoding === 'ansi') {
      return line
        .toString('latin1')
        .replace(/[\x80-\x9f]/g, (c) => WINDOWS_1252[c.charCodeAt(0) - 128]!);
    }
    return isUtf8(line) ? line.toString() : line.toString().replaceAll('\ufffd', DAMAGE);
  };
  return (chunk) => {
    const bytes =
      held.length === 0 && chunk ? chunk : Buffer.concat([held, chunk ?? Buffer.alloc(0)]);
    isJson ??= /^\s*[{[]/.test(bytes.toString('latin1', 0, 64));
    const whole = bytes.subarray(0, chunk ? wholeCharacters(bytes) : bytes.length);
    held = bytes.subarray(whole.length);
    // The end of a file may be the first bytes of a character, which is no sign of Windows-1252.
    if (!chunk && !isUtf8(whole)) encoding ??= 'utf8';
    if (isAscii(whole) || (encoding === 'utf8' && isUtf8(whole))) return decodeLine(whole);
    const lines = whole.toString('latin1').split('\n');
    return lines.map((line) => decodeLine(Buffer.from(line, 'latin1'))).join('\n');
  };
}

/** The length up to a character that the chunk may have cut. */
function wholeCharacters(bytes: Buffer): number {
  for (let at = bytes.length - 1; at >= Math.max(0, bytes.length - 3) && bytes[at]! >= 0x80; at--) {
    if (bytes[at]! >= 0xc0) return at;
  }
  return bytes.length;
}
