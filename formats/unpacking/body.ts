import { isUtf8 } from 'node:buffer';
import type { Body } from '../../contract/contract.js';
import type { Rejection } from '../input.js';

const BASE64 = /^[\w+/\s-]*={0,2}$/;

/** The JSON that an envelope's field holds. Undefined if it is not in that encoding. */
export function decodeBody(text: string, { encoding }: Body): string | undefined {
  if (encoding === 'json') return text;
  const bytes = BASE64.test(text.trim()) ? Buffer.from(text, 'base64') : undefined;
  return bytes && isUtf8(bytes) ? bytes.toString().replace(/^\uFEFF/, '') : undefined;
}

export function encodeBody(json: string, { encoding }: Body): string {
  return encoding === 'json' ? json : Buffer.from(json).toString('base64');
}

export function unreadableBody({ field, encoding }: Body, text: string): Rejection {
  const form = encoding === 'json' ? 'a JSON object' : 'a JSON object in base64';
  const isPlain = encoding === 'base64' && /^\s*\{/.test(text);
  const hint = isPlain ? ' Set events.body.encoding to json.' : '';
  return { reason: 'unreadable', message: `The body in ${field} is not ${form}.${hint}` };
}
