const FAMILY_INTERFACE = 'families/[^/]+$';
const BACKEND_INTERFACE = 'backends/(backend|engine-pool).ts$';

/** Each folder of src/ and the folders that it may import. docs/development.md gives each one's job. */
const LAYERS = {
  core: [],
  files: ['core'],
  threads: ['core'],
  teaching: ['threads', 'core'],
  mlpackage: ['files', 'core'],
  store: ['files', 'core'],
  tokenizer: ['teaching/words.ts$', 'threads', 'files', 'core'],
  'engine/coreml': ['engine/[^/]+$', 'core'],
  'engine/onnx': ['engine/[^/]+$', 'mlpackage', 'threads', 'files', 'core'],
  backends: ['engine', 'store', 'mlpackage', 'files', 'core'],
  families: [BACKEND_INTERFACE, 'engine/[^/]+$', 'engine/onnx', 'tokenizer', 'store', 'mlpackage', 'files', 'core'],
  runtime: [FAMILY_INTERFACE, 'teaching', 'threads', 'backends', 'tokenizer', 'store', 'mlpackage', 'files', 'core'],
  api: ['runtime', 'files', 'core'],
  'jobs/input': ['files', 'core'],
  http: ['jobs/input', 'runtime', 'threads', 'files', 'core'],
  mcp: ['http/rows/states.ts$', 'runtime', 'files', 'core'],
  playground: ['core'],
  jobs: ['runtime', 'backends', 'engine/coreml', 'store', 'mlpackage', 'files', 'core'],
  electron: ['api', 'runtime/(options|notice).ts$', 'files/product.ts$', 'threads', 'core'],
  cli: ['jobs', 'http', 'mcp', 'runtime', FAMILY_INTERFACE, 'backends', 'store', 'files', 'core'],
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
    rule('only-preact-is-bundled', { path: '^src/playground/' }, { pathNot: '^(src|node_modules/preact)/' }),
  ],
  options: {
    doNotFollow: { path: 'node_modules' },
    tsPreCompilationDeps: true,
    enhancedResolveOptions: { exportsFields: ['exports'], conditionNames: ['import', 'node', 'default'] },
  },
};
