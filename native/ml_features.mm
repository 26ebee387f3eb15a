#include "ml_features.h"

#include <algorithm>
#include <stdexcept>

namespace kev {
namespace {

struct TypePair {
  DType plain;
  MLMultiArrayDataType core_ml;
};

constexpr TypePair kTypes[] = {
    {DType::kInt32, MLMultiArrayDataTypeInt32},
    {DType::kFloat16, MLMultiArrayDataTypeFloat16},
    {DType::kFloat32, MLMultiArrayDataTypeFloat32},
    {DType::kFloat64, MLMultiArrayDataTypeDouble},
};

DType ToDType(MLMultiArrayDataType type) {
  for (const TypePair &pair : kTypes) {
    if (pair.core_ml == type) return pair.plain;
  }
  return DType::kUnsupported;
}

MLMultiArrayDataType ToDataType(DType dtype) {
  for (const TypePair &pair : kTypes) {
    if (pair.plain == dtype) return pair.core_ml;
  }
  throw std::runtime_error("an input has an unsupported element type");
}

Shape ToShape(NSArray<NSNumber *> *numbers) {
  Shape shape;
  for (NSNumber *number in numbers) shape.push_back(static_cast<size_t>(number.integerValue));
  return shape;
}

NSArray<NSNumber *> *ToNumbers(const Shape &shape) {
  NSMutableArray<NSNumber *> *numbers = [NSMutableArray array];
  for (size_t size : shape) [numbers addObject:[NSNumber numberWithInteger:static_cast<NSInteger>(size)]];
  return numbers;
}

// The array owns a copy. Core ML keeps its inputs after a prediction, and releases them later on a queue of its own.
MLMultiArray *ToMultiArray(const Tensor &input) {
  NSError *error = nil;
  MLMultiArray *array = [[MLMultiArray alloc] initWithShape:ToNumbers(input.shape)
                                                   dataType:ToDataType(input.dtype)
                                                      error:&error];
  if (array == nil) Fail(error);

  const Tensor *source = &input;
  __block bool copied = false;
  // Mutable access may switch to another buffer, so only the block's strides can be trusted.
  [array getMutableBytesWithHandler:^(void *bytes, NSInteger size, NSArray<NSNumber *> *strides) {
    copied = CopyToStrided(*source, bytes, static_cast<size_t>(size), ToShape(strides));
  }];
  if (!copied) throw std::runtime_error("the buffer for input \"" + input.name + "\" does not fit its shape");
  return array;
}

Tensor FromMultiArray(const std::string &name, MLMultiArray *array) {
  // The array's own type counts: it need not be the declared one.
  Tensor output{name, ToDType(array.dataType), ToShape(array.shape), {}};
  output.bytes.resize(ElementCount(output.shape) * ElementSize(output.dtype));

  Tensor *target = &output;
  __block bool copied = false;
  // The pointer is valid only inside the block, and rows may be padded.
  [array getBytesWithHandler:^(const void *bytes, NSInteger size) {
    copied = CopyFromStrided(bytes, static_cast<size_t>(size), ToShape(array.strides), *target);
  }];
  if (!copied) throw std::runtime_error("the buffer of output \"" + name + "\" does not fit its shape");
  NormalizeFloats(output);
  return output;
}

std::vector<Feature> DescribeFeatures(NSDictionary<NSString *, MLFeatureDescription *> *descriptions) {
  std::vector<Feature> features;
  for (NSString *name in descriptions) {
    MLMultiArrayConstraint *constraint = descriptions[name].multiArrayConstraint;
    const DType dtype = constraint == nil ? DType::kUnsupported : ToDType(constraint.dataType);
    features.push_back({ToUtf8(name), dtype, ToShape(constraint.shape)});
  }
  std::sort(features.begin(), features.end(), [](const Feature &a, const Feature &b) { return a.name < b.name; });
  return features;
}

}  // namespace

id<MLFeatureProvider> ToFeatures(const Tensors &inputs) {
  NSMutableDictionary<NSString *, id> *values = [NSMutableDictionary dictionary];
  for (const Tensor &input : inputs) {
    [values setObject:[MLFeatureValue featureValueWithMultiArray:ToMultiArray(input)] forKey:ToNSString(input.name)];
  }
  NSError *error = nil;
  MLDictionaryFeatureProvider *features = [[MLDictionaryFeatureProvider alloc] initWithDictionary:values error:&error];
  if (features == nil) Fail(error);
  return features;
}

Tensors FromFeatures(id<MLFeatureProvider> features, const std::vector<Feature> &outputs) {
  Tensors tensors;
  for (const Feature &output : outputs) {
    MLMultiArray *array = [features featureValueForName:ToNSString(output.name)].multiArrayValue;
    if (array == nil) throw std::runtime_error("it returned no tensor for output \"" + output.name + "\"");
    tensors.push_back(FromMultiArray(output.name, array));
  }
  return tensors;
}

Description Describe(MLModelDescription *description) {
  Description plain;
  plain.inputs = DescribeFeatures(description.inputDescriptionsByName);
  plain.outputs = DescribeFeatures(description.outputDescriptionsByName);

  id user_defined = description.metadata[MLModelCreatorDefinedKey];
  if (![user_defined isKindOfClass:[NSDictionary class]]) return plain;
  NSDictionary *entries = user_defined;
  for (id key in entries) {
    id value = entries[key];
    if (![key isKindOfClass:[NSString class]] || ![value isKindOfClass:[NSString class]]) continue;
    plain.metadata.push_back({ToUtf8(key), ToUtf8(value)});
  }
  return plain;
}

}  // namespace kev
