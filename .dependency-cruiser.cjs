const FAMILY_INTERFACE = 'families/[^/]+$';
const BACKEND_INTERFACE = 'backends/(backend|engine-pool).ts$';
const MODEL_PARTS = ['tokenizer', 'threads', 'store', 'mlpackage', 'files', 'core'];
const NOTICE = 'loading/notice.ts$';

/** Each folder of src/ and the folders that it may import, lowest first. docs/development.md gives each one's job. */
const LAYERS = {
  core: [],
  files: ['core'],
  threads: ['core'],
  mlpackage: ['files', 'core'],
  store: ['files', 'core'],
  formats: ['files', 'core'],
  tokenizer: ['threads', 'files', 'core'],
  'engine/coreml': ['engine/[^/]+$', 'core'],
  'engine/onnx': ['engine/[^/]+$', 'mlpackage', 'threads', 'files', 'core'],
  backends: ['engine', 'store', 'mlpackage', 'files', 'core'],
  embedders: ['backends', 'engine/[^/]+$', ...MODEL_PARTS],
  families: ['embedders', BACKEND_INTERFACE, 'engine/[^/]+$', 'engine/onnx', ...MODEL_PARTS],
  loading: [FAMILY_INTERFACE, 'embedders', 'backends', ...MODEL_PARTS],
  answering: ['loading', FAMILY_INTERFACE, 'tokenizer', 'store', 'core'],
  scan: ['answering', FAMILY_INTERFACE, 'core'],
  teaching: ['embedders', 'tokenizer/language.ts$', 'threads', 'store', 'files', 'core'],
  runtime: [
    'teaching/taught-answers.ts$',
    'scan',
    'answering',
    'loading',
    FAMILY_INTERFACE,
    'embedders',
    ...MODEL_PARTS,
  ],
  labelling: [
    'runtime',
    'answering',
    'teaching',
    'embedders',
    'formats',
    'tokenizer/language.ts$',
    'threads',
    'files',
    'core',
  ],
  api: ['labelling', 'runtime', NOTICE, 'files', 'core'],
  jobs: [
    'labelling',
    'teaching',
    'runtime',
    'answering',
    'loading',
    'embedders',
    'backends',
    'engine/coreml',
    'formats',
    ...MODEL_PARTS,
  ],
  // The ways in. None imports another, except that cli/ starts them.
  playground: ['core'],
  http: ['labelling', 'runtime', 'answering', 'formats', 'threads', 'files', 'core'],
  mcp: ['runtime', 'files', 'core'],
  electron: ['api', 'store/hub/settings.ts$', 'runtime/options.ts$', NOTICE, 'threads', 'files', 'core'],
  cli: [
    ...['http/(server|log|protocols/names|protocols/adapters).ts$', 'http/playground', 'mcp/server.ts$'],
    ...['jobs', 'labelling', 'teaching', 'runtime', 'loading', FAMILY_INTERFACE, 'embedders', 'backends', 'formats'],
    ...['tokenizer/language.ts$', 'store', 'files', 'core'],
  ],
};

const within = (folders) =>
  `^src/(${folders.map((folder) => (folder.endsWith('$') ? folder : `${folder}/`)).join('|')})`;
const rule = (name, from, to) => ({ name, severity: 'error', from, to });

module.exports = {
  forbidden: [
    ...Object.entries(LAYERS).map(([folder, allowed]) =>
      rule(`${folder}-layer`, { path: within([folder]) }, { path: '^src/', pathNot: within([folder, ...allowed]) }),
    ),
    rule('engine-interface', { path: '^src/engine/[^/]+$' }, { path: '^src/', pathNot: within(['core']) }),
    rule('unlisted-folder', { path: '^src/[^/]+/', pathNot: within([...Object.keys(LAYERS), 'engine/[^/]+$']) }, {}),
    rule('core-is-pure', { path: '^src/core/' }, { dependencyTypes: ['core'] }),
    rule('no-cycles', {}, { circular: true }),
    rule(
      'one-home-for-a-family',
      { path: '^src/families/([^/]+)/' },
      { path: '^src/families/', pathNot: '^src/families/($1/|common/|family.ts$)' },
    ),
    rule('family-interface', { path: '^src/families/family.ts$' }, { path: '^src/families/' }),
    rule(
      'only-a-fast-graph-knows-an-engine',
      { path: '^src/families/', pathNot: '/fast-graph/' },
      { path: '^src/engine/.+/' },
    ),
    rule('only-shipped-code', {}, { path: '^(test|bench|tools|examples)/' }),
    rule(
      'only-declared-packages',
      { pathNot: '^src/(electron|playground)/' },
      { dependencyTypes: ['npm-dev', 'npm-no-pkg'] },
    ),
    // The bundle carries Preact's licence, and no other.
    rule('only-preact-is-bundled', { path: '^src/playground/' }, { pathNot: '^src/|node_modules/preact/' }),
  ],
  options: {
    doNotFollow: { path: 'node_modules' },
    tsPreCompilationDeps: true,
    enhancedResolveOptions: { exportsFields: ['exports'], conditionNames: ['import', 'node', 'default'] },
  },
};
