import { mkdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { expectFailure, runCli } from '../support/cli.js';
import { editFile, editWeights, filesOf, replaceInModel, setConstant } from '../support/edit-package.js';
import { FIXTURES, twinModelDir } from '../support/fixtures.js';

const REQUEST = '{"state": "Late.", "questions": {"q": {"type": "noul"}}}';
const STDIN = ['--request-json', '-', '--engine', 'portable'];
const LFS_POINTER = `version https://git-lfs.github.com/spec/v1\noid sha256:${'0'.repeat(64)}\nsize 989113216\n`;

describe('a bad command or request', () => {
  test.each([
    [[], '', 'invalid_option', /--request-json/],
    [['--request-jsn', 'x'], '', 'invalid_option', /--request-jsn.*--request-json/],
    [[...STDIN, '--units', 'gpu'], REQUEST, 'invalid_option', /all, cpu, cpu-gpu, cpu-ne/],
    [[...STDIN, '--temperature', '0'], REQUEST, 'invalid_option', /above 0/],
    [[...STDIN, '--max-tokens', '12.5'], REQUEST, 'invalid_option', /whole number/],
    [[...STDIN, '--package', 'a.mlpackage'], REQUEST, 'invalid_option', /--package needs --model-dir/],
    [STDIN, '{\n  "state": "x",\n  "questions": }', 'invalid_json', /line 3, column 16/],
    [
      STDIN,
      '{"state": 1, "questions": {"a": {"type": "score", "criteria": {}}}}',
      'invalid_request',
      /questions\.a\.criteria/,
    ],
    [STDIN, ' '.repeat(9 * 2 ** 20), 'limit_exceeded', /4 MiB/],
    [[...STDIN, '--max-tokens', '5'], REQUEST, 'branch_too_long', /"q" is 5 tokens/],
  ])('exits with 2, case %#', async (flags, input, code, words) => {
    const result = await runCli(flags, { input });
    expectFailure(result, code, words);
    expect(result.status).toBe(2);
  });

  test.each([
    [['--request-json', 'no/such\nfile.json'], 'file_unreadable', /no such file/],
    [['--request-json', REQUEST], 'file_unreadable', /takes a file/],
    [[...STDIN, '--model-dir', 'no/such/folder'], 'model_not_found', /is not a folder/],
    [[...STDIN, '--model-dir', 'examples'], 'model_not_found', /holds no \.mlpackage/],
  ])('%j exits with 1', async (flags, code, words) => {
    const result = await runCli(flags, { input: REQUEST });
    expectFailure(result, code, words);
    expect(result.status).toBe(1);
  });

  test.skipIf(process.platform === 'darwin')('Core ML off macOS offers the portable engine', async () => {
    expectFailure(
      await runCli([...STDIN, '--engine', 'coreml'], { input: REQUEST }),
      'engine_unavailable',
      /macOS.*--engine portable/,
    );
  });
});

describe('a bad model', () => {
  const tokenizerOf = (dir) => join(dir, 'tokenizer/tokenizer.json');
  const halve = (bytes) => bytes.subarray(0, bytes.length >> 1);
  const inText = (path, from, to) => editFile(path, (bytes) => String(bytes).replaceAll(from, to));

  function dangle(path) {
    rmSync(path, { recursive: true });
    symlinkSync('../blobs/gone', path);
  }

  function isolateOptions(dir) {
    mkdirSync(join(dir, 'config'));
    writeFileSync(join(dir, 'config/training_config.json'), '{"args": {"option_isolation": true}}');
  }

  test.each([
    [
      'no tokenizer',
      (dir) => rmSync(join(dir, 'tokenizer'), { recursive: true }),
      'tokenizer_missing',
      /tokenizer\.json is missing/,
    ],
    ['a cut tokenizer', (dir) => editFile(tokenizerOf(dir), halve), 'tokenizer_invalid', /cut/],
    [
      'other JSON as the tokenizer',
      (dir) => writeFileSync(tokenizerOf(dir), '{}'),
      'tokenizer_invalid',
      /not a usable tokenizer/,
    ],
    [
      'a missing delimiter',
      (dir) => inText(tokenizerOf(dir), 'box_end', 'box_xyz'),
      'delimiter_missing',
      /<\|box_end\|>/,
    ],
    [
      'an LFS pointer as the tokenizer',
      (dir) => writeFileSync(tokenizerOf(dir), LFS_POINTER),
      'lfs_pointer',
      /git lfs pull/,
    ],
    [
      'an LFS pointer as the weights',
      (dir) => writeFileSync(filesOf(dir).weights, LFS_POINTER),
      'lfs_pointer',
      /weight\.bin/,
    ],
    [
      'an LFS pointer as the program',
      (dir) => writeFileSync(filesOf(dir).model, LFS_POINTER),
      'lfs_pointer',
      /model\.mlmodel/,
    ],
    ['cut weights', (dir) => editFile(filesOf(dir).weights, halve), 'package_corrupt', /weight\.bin is cut/],
    [
      'zeroed weights',
      (dir) => editFile(filesOf(dir).weights, (bytes) => bytes.fill(0, 64)),
      'package_corrupt',
      /no weight record/,
    ],
    ['no weights', (dir) => rmSync(filesOf(dir).weights), 'package_corrupt', /weight\.bin is missing/],
    ['a cut program', (dir) => editFile(filesOf(dir).model, halve), 'package_corrupt', /model\.mlmodel is cut/],
    ['a cut manifest', (dir) => editFile(filesOf(dir).manifest, halve), 'package_corrupt', /Manifest\.json/],
    [
      'dangling weights',
      (dir) => dangle(filesOf(dir).weights),
      'dangling_link',
      /weight\.bin is a link to \.\..blobs.gone/,
    ],
    ['a dangling package', (dir) => dangle(filesOf(dir).root), 'dangling_link', /\.mlpackage is a link/],
    [
      'a manifest that leads out',
      (dir) => inText(filesOf(dir).manifest, 'com.apple.CoreML/model', '../../x'),
      'package_path_escape',
      /\.\.\/\.\.\/x/,
    ],
    [
      'weights that lead out',
      (dir) => replaceInModel(dir, 'weights/weight.bin', '../../../other.bin'),
      'package_path_escape',
      /other\.bin/,
    ],
    [
      'an unknown operation',
      (dir) => replaceInModel(dir, '\n\x04silu', '\n\x04cosh'),
      'unsupported_operation',
      /"cosh"/,
    ],
    [
      'weights that are NaN',
      (dir) => editWeights(dir, 48, (bits) => bits.fill(0x7e00)),
      'invalid_output',
      /not finite.*units cpu/,
    ],
    [
      'output of the wrong shape',
      (dir) => setConstant(dir, 'keep_dims_0', 'bools', [1]),
      'invalid_output',
      /shape \[1,32,32\]/,
    ],
    [
      'a later config version',
      (dir) => writeFileSync(join(dir, 'kev-serve.json'), '{"version": 2}'),
      'model_config_invalid',
      /later kev-serve/,
    ],
    ['option isolation', isolateOptions, 'model_unsupported', /option_isolation/],
  ])('with %s gets one line', async (_, damage, code, words) => {
    const dir = twinModelDir('qwen2-kv128');
    damage(dir);
    expectFailure(await runCli([...STDIN, '--model-dir', dir], { input: REQUEST }), code, words);
  });

  test('that is no Kev package says what it takes', async () => {
    const flags = ['--model-dir', twinModelDir('qwen2-e8'), '--package', join(FIXTURES, 'ops/layers.mlpackage')];
    expectFailure(await runCli([...STDIN, ...flags], { input: REQUEST }), 'model_unsupported', /use a Kev package/);
  });
});
