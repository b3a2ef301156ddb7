export { repairSummaryLines } from './repair/print.js';
