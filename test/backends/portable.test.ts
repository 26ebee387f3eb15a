import { openProgram } from '../support/backends.js';
import { describeEngineContract } from './engine-contract.js';

describeEngineContract('portable', (packagePath) => openProgram('portable', { packagePath }));
