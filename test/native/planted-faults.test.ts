// Each case plants a known Core ML mistake in the addon, and expects the double or a sanitizer to expose it.
import { beforeAll, expect, it } from 'vitest';
import { buildAddon, buildFaultyAddon } from './support/builds.js';
import { runScenario } from './support/scenario.js';
import { describeNative } from './support/tools.js';

const PREDICTS = 'predicts through padded rows, in every element type';
const CONTIGUOUS =
  'Shape Contiguous(const Shape &shape) {\
  Shape strides(shape.size(), 1);\
  for (size_t axis = shape.size() - 1; axis > 0; --axis) strides[axis - 1] = strides[axis] * shape[axis];\
  return strides; }\n$&';

const FAULTS = [
  {
    mistake: 'reading outputs as if rows were not padded',
    file: 'ml_features.mm',
    edits: [
      ['Shape ToShape(', CONTIGUOUS],
      ['ToShape(array.strides)', 'Contiguous(target->shape)'],
    ],
    scenario: PREDICTS,
    symptom: /row 0 has wrong outputs/,
  },
  {
    mistake: 'writing inputs by the strides from before mutable access',
    file: 'ml_features.mm',
    edits: [
      ['const Tensor *source', 'NSArray *before = array.strides; $&'],
      ['ToShape(strides)', 'ToShape(before)'],
    ],
    scenario: PREDICTS,
    symptom: /Nothing was recorded for this input/,
  },
  {
    mistake: 'reading float16 as float32',
    file: 'ml_features.mm',
    edits: [['ToDType(array.dataType)', 'array.dataType == MLMultiArrayDataTypeFloat16 ? DType::kFloat32 : $&']],
    scenario: PREDICTS,
    symptom: /output "narrow" does not fit|row 0 has wrong outputs/,
  },
  {
    mistake: 'keeping the pointer past the block',
    file: 'ml_features.mm',
    edits: [
      ['Tensor *target', '__block const void *kept; $&'],
      ['copied = CopyFromStrided', 'kept = bytes; $&'],
      ['NormalizeFloats(output);', 'output.bytes[0] = *static_cast<const uint8_t *>(kept); $&'],
    ],
    scenario: PREDICTS,
    symptom: /AddressSanitizer: heap-use-after-free/,
  },
  {
    mistake: 'undefined behaviour in arithmetic',
    file: 'tensor.cc',
    edits: [['(half >> 10) & 0x1f', '(half * 0x10000 >> 26) & 0x1f']],
    scenario: PREDICTS,
    symptom: /runtime error: signed integer overflow/,
  },
  {
    mistake: 'a job without an autorelease pool',
    file: 'objc_support.mm',
    edits: [['@autoreleasepool {', '{']],
    scenario: PREDICTS,
    symptom: /without an autorelease pool/,
  },
  {
    mistake: 'not catching NSException',
    file: 'objc_support.mm',
    edits: [
      ['@catch (NSException *exception) {', '@catch (NSURL *url) { NSException *exception = nil;'],
      ['catch (...)', 'catch (int)'],
    ],
    scenario: 'survives every kind of failure at every step',
    symptom: /terminate called/,
  },
  {
    mistake: 'testing the error instead of the result',
    file: 'model.mm',
    edits: [['if (result == nil)', 'if (error != nil)']],
    scenario: PREDICTS,
    symptom: /Something failed/,
  },
  {
    mistake: 'calls to one model that do not take turns',
    file: 'model.mm',
    edits: [['const std::lock_guard<std::mutex> turn(mutex_);', '']],
    scenario: 'never overlaps calls to one model',
    symptom: /two calls to one model overlap/,
  },
  {
    mistake: 'a close that frees nothing',
    file: 'model.mm',
    edits: [['loaded_.reset();', '']],
    scenario: PREDICTS,
    symptom: /Core ML objects are still alive/,
  },
  {
    mistake: 'predicting on the JS thread',
    file: 'addon.cc',
    edits: [['return StartJob(info.Env(), std::move(work), TensorsToJs);', 'return TensorsToJs(info.Env(), work());']],
    scenario: PREDICTS,
    symptom: /predict was called on a JS thread/,
  },
  {
    mistake: 'throwing into a worker that is being terminated',
    file: 'addon.cc',
    edits: [['#include <fcntl.h>', '#undef NODE_API_SWALLOW_UNTHROWABLE_EXCEPTIONS\n$&']],
    scenario: 'survives a worker that is terminated in the middle of a prediction',
    symptom: /terminate called|FATAL ERROR/,
  },
];

describeNative('a fault planted in the addon is caught', () => {
  beforeAll(() => buildAddon('sanitized'));

  it.each(FAULTS)('$mistake', async ({ file, edits, scenario, symptom }) => {
    const { status, stderr } = await runScenario(await buildFaultyAddon(file, ...edits), scenario);
    expect(stderr).toMatch(symptom);
    expect(status).not.toBe(0);
  });
});
