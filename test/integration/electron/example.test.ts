import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { ROOT } from '../../support/fixtures.js';
import { exampleTests } from './example.js';
import { hasElectron, launch, unpackagedExample } from './support.js';

// package/package.test.ts packages the example for Linux. Elsewhere, this variable names its executable.
const packaged = process.env.KEV_PACKAGED_EXAMPLE;

if (packaged) describe('the packaged example', () => exampleTests(() => ({ executablePath: packaged })));
else if (hasElectron()) {
  describe('the example', () => exampleTests(unpackagedExample));

  test("the guide's two files make an app that answers", async () => {
    const [app, guide] = [unpackagedExample(), readFileSync(join(ROOT, 'docs/electron.md'), 'utf8')];
    for (const [file, language] of [
      ['main.js', 'js'],
      ['index.html', 'html'],
    ]) {
      writeFileSync(join(app.args[0], file), guide.split(`\`\`\`${language}\n`)[1].split('```')[0]);
    }
    const { page } = await launch(app);
    expect(await page.getByText(/^\w+$/).textContent()).toBe('billing');
  });
}
