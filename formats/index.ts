export { splitRow } from './csv/cells.js';
export { fieldReader } from './events/field-reader.js';
export { IsoTimeReader } from './events/iso-time.js';
export { Scanner, valueOf } from './events/scanner.js';
export { JSON_LAYOUT } from './input.js';
