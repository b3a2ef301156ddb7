export { Cache } from './queries/cache.js';
export { startDashboard } from './server.js';
