export { changesText, OCCASIONS, refusedChanges } from './changes.js';
export { fieldsOf } from './contract.js';
export { contractJsonSchema } from './schema.js';
