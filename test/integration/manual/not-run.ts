const DEPLOY = 'it needs its supervisor; http/deploy.test.ts checks it';
const NEXT = 'package/other-apps.test.ts builds and runs it in Next.js';
const ELECTRON = 'the tests in electron/ and package/ run it';
const SCRIPT = 'scripts.test.ts gives it something to work on';
const FRESH = 'it needs a later export, and a person to label it';
const DOWNLOAD = 'it needs a download; the tests of the multilingual model do the same';

/** For each page, the blocks that are not run here: words that only that block has, and the reason. */
export const NOT_RUN = {
  'README.md': {
    'npm ci && npm test': '.ci/run runs the tests, and package/package.test.ts the other line',
    'label inbox.csv': 'it waits for a person; the browser tests label a file',
  },
  'docs/agents.md': { '"hooks"': SCRIPT },
  'docs/command.md': { 'mkdir -p spam': SCRIPT },
  'docs/deploy.md': { '[Unit]': DEPLOY, '<plist': DEPLOY, 'upstream kev': 'http/deploy.test.ts runs it in nginx' },
  'docs/development.md': { 'cli/ ': 'it is a listing, not code' },
  'docs/electron.md': {
    'npm pkg set': 'it installs from the registry',
    onCorrect: 'it is a part of the example',
    PRELOAD_PATH: ELECTRON,
    'connect()': ELECTRON,
    'npm start': ELECTRON,
    'extends:': ELECTRON,
  },
  'docs/inbox.md': { 'batch new.csv': FRESH, 'eval fresh.csv': FRESH },
  'docs/install.md': {
    'npm install --ignore-scripts': 'it installs from the registry, as the tests in package/ do',
    'next.config.mjs\n': NEXT,
    'app/decide/route.js': NEXT,
    'next.config.mjs, standalone': NEXT,
  },
  'docs/languages.md': { 'Me cobraron': DOWNLOAD, 'kev-serve teach': DOWNLOAD },
};
