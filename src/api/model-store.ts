// The store, as commands and jobs may use it.

export { STARTER } from '../store/catalogue.js';
export { type CacheSummary, clearCache, describeCache } from '../store/derived-files.js';
export { hubCacheDir } from '../store/hub/settings.js';
export { locateModel, type ModelChoice, type ModelFolder, plainName } from '../store/model-folder.js';
export { type ListedModel, listModels } from '../store/model-list.js';
