/** Each folder of src/ and the folders that it may import. docs/development.md gives each one's job. */
const LAYERS = {
  core: [],
  files: ['core'],
  threads: ['core'],
  mlpackage: ['files', 'core'],
  store: ['files', 'core'],
  encoder: ['threads', 'files', 'core'],
  scheduler: ['core'],
  'engine/coreml': ['engine/[^/]+$', 'core'],
  'engine/onnx': ['engine/[^/]+$', 'mlpackage', 'threads', 'core'],
  api: ['engine', 'encoder', 'scheduler', 'store', 'mlpackage', 'files', 'core'],
  http: ['api', 'threads', 'core'],
  playground: [],
  jobs: ['api', 'core'],
  electron: ['api', 'threads', 'core'],
  cli: ['jobs', 'http', 'api', 'core'],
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
    rule('no-cycles', {}, { circular: true, viaOnly: { dependencyTypesNot: ['type-only'] } }),
    rule('only-shipped-code', {}, { path: '^(test|bench|tools|examples)/' }),
    rule('only-declared-packages', { pathNot: '^src/electron/' }, { dependencyTypes: ['npm-dev', 'npm-no-pkg'] }),
  ],
  options: {
    doNotFollow: { path: 'node_modules' },
    tsPreCompilationDeps: true,
    enhancedResolveOptions: { exportsFields: ['exports'], conditionNames: ['import', 'node', 'default'] },
  },
};
