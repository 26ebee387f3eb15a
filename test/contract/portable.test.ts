import { openPortableEngine } from '../../dist/api/portable-engine.js';
import { describeEngineContract } from './engine-contract.js';

describeEngineContract('portable', (packagePath) => openPortableEngine({ packagePath }));
