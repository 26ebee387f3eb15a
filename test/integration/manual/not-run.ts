const DEPLOY = 'it needs its supervisor; http/deploy.test.ts checks it';
const NEXT = 'package/other-apps.test.ts builds and runs it in Next.js';
const ELECTRON = 'it needs Electron';
const LISTING = 'it is a listing, not code';

/** For each page, the blocks that are not run here: words that only that block has, and the reason. */
export const NOT_RUN = {
  'README.md': {
    'npm ci && npm test': '.ci/run runs the tests, and package/package.test.ts the other line',
    'label inbox.csv': 'it waits for a person; the browser tests label a file',
  },
  'docs/deploy.md': {
    '[Unit]': DEPLOY,
    'sudo systemctl': 'it needs systemd',
    '<plist': DEPLOY,
    launchctl: 'it needs a Mac',
    'upstream kev': 'http/deploy.test.ts runs it in nginx',
    kubectl: 'it needs a cluster',
    InferenceService: 'it needs a cluster',
    '<source>': 'it needs fluentd',
  },
  'docs/development.md': { 'cli/ ': LISTING },
  'docs/electron.md': {
    'answers.refund.noul': ELECTRON,
    serveRenderers: ELECTRON,
    'connect()': ELECTRON,
    'npm run package': ELECTRON,
  },
  'docs/playground.md': { 'kev-serve label': 'it waits for a person; playground/label.test.ts runs it' },
  'docs/install.md': {
    'npm install --ignore-scripts': 'it installs from the registry, as the tests in package/ do',
    'npm install --global': 'it installs from the registry, for the whole machine',
    'next.config.mjs\n': NEXT,
    'app/decide/route.js': NEXT,
    'next.config.mjs, standalone': NEXT,
  },
  'docs/languages.md': {
    '--model multilingual': 'it needs a download; embedders/multilingual.test.ts runs it',
    'pull --embedder': 'it needs a download; embedders/building.test.ts runs it',
  },
  'docs/models.md': { 'tokenizer/tokenizer.json': LISTING, 'fused/': LISTING },
  'docs/teach.md': {
    'label inbox.csv': 'it waits for a person; the browser tests label a file',
    'inbox.taught.json': 'it needs the file that label wrote',
    '--model kev-0.8b': 'it needs a download',
  },
};
