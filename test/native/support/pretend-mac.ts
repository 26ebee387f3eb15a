import { delimiter, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { buildDouble, LINUX_OBJC, linkToDouble } from './builds.js';

const TOOLS = join(import.meta.dirname, 'fake-mac');

/** Variables under which kev-serve believes that it is on a Mac, with developer tools that build for the double. */
export async function pretendMacEnv() {
  return {
    NODE_OPTIONS: `--import ${pathToFileURL(join(import.meta.dirname, 'pretend-mac.mjs'))}`,
    PATH: TOOLS + delimiter + process.env.PATH,
    NODE_GYP_FORCE_PYTHON: join(TOOLS, 'python'),
    CXX: 'c++',
    FAKE_MAC_OBJC: LINUX_OBJC.join('\n'),
    FAKE_MAC_LINK: linkToDouble(await buildDouble()).join('\n'),
  };
}
