import { expect, test } from 'vitest';
import { isInPackagedApp, outsideAsar } from '../../dist/core/asar.js';

test.each([
  ['/A.app/Resources/app.asar/models', '/A.app/Resources/app.asar.unpacked/models'],
  ['C:\\A\\app.asar\\worker.js', 'C:\\A\\app.asar.unpacked\\worker.js'],
  ['/A/app.asar', '/A/app.asar.unpacked'],
  ['/backup.asar/A/app.asar/x', '/backup.asar/A/app.asar.unpacked/x'],
])('%s is found at %s, and is kept when nothing is there', (path, unpacked) => {
  expect(outsideAsar(path, (candidate) => candidate === unpacked)).toBe(unpacked);
  expect(outsideAsar(path, () => false)).toBe(path);
  expect([path, unpacked].map(isInPackagedApp)).toEqual([true, true]);
});

test('other paths are left alone', () => {
  for (const path of ['/A/app.asar.unpacked/x', '/A/app.asarx/x']) expect(outsideAsar(path, () => true)).toBe(path);
  expect(['/A/app.asarx/x', '/A/asar/x'].map(isInPackagedApp)).toEqual([false, false]);
});
