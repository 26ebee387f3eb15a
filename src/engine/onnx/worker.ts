import { servePrograms } from './serve-programs.js';

servePrograms();
