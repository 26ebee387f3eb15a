#include "tensor.h"

#include <cmath>
#include <cstring>
#include <limits>
#include <stdexcept>
#include <utility>

namespace kev {
namespace {

bool StridesFit(const Tensor &tensor, size_t size, const Shape &strides) {
  if (strides.size() != tensor.shape.size()) return false;
  size_t last = 0;
  for (size_t axis = 0; axis < strides.size(); ++axis) {
    size_t reach = 0;
    if (__builtin_mul_overflow(tensor.shape[axis] - 1, strides[axis], &reach)) return false;
    if (__builtin_add_overflow(last, reach, &last)) return false;
  }
  return last < size / ElementSize(tensor.dtype);
}

// Calls copy(dense offset, strided offset, length), all in bytes, for each contiguous run of elements.
template <typename Copy>
bool ForEachRun(const Tensor &tensor, size_t size, const Shape &strides, Copy copy) {
  if (tensor.bytes.empty()) return true;
  if (!StridesFit(tensor, size, strides)) return false;

  const Shape &shape = tensor.shape;
  size_t outer_axes = shape.size();
  size_t run = 1;
  while (outer_axes > 0 && strides[outer_axes - 1] == run) run *= shape[--outer_axes];

  const size_t width = ElementSize(tensor.dtype);
  const size_t runs = tensor.bytes.size() / (run * width);
  for (size_t index = 0; index < runs; ++index) {
    size_t offset = 0;
    for (size_t axis = outer_axes, rest = index; axis-- > 0; rest /= shape[axis]) {
      offset += rest % shape[axis] * strides[axis];
    }
    copy(index * run * width, offset * width, run * width);
  }
  return true;
}

// By hand, because not every compiler for Intel Macs has _Float16.
float HalfToFloat(uint16_t half) {
  const int exponent = (half >> 10) & 0x1f;
  const int fraction = half & 0x3ff;
  float magnitude;
  if (exponent == 0x1f) {
    magnitude = fraction ? std::numeric_limits<float>::quiet_NaN() : std::numeric_limits<float>::infinity();
  } else if (exponent == 0) {
    magnitude = std::ldexp(static_cast<float>(fraction), -24);
  } else {
    magnitude = std::ldexp(static_cast<float>(fraction + 0x400), exponent - 25);
  }
  return (half & 0x8000) ? -magnitude : magnitude;
}

template <typename Element, typename Convert>
void ConvertToFloat32(Tensor &tensor, Convert convert) {
  const size_t count = tensor.bytes.size() / sizeof(Element);
  std::vector<uint8_t> converted(count * sizeof(float));
  for (size_t index = 0; index < count; ++index) {
    Element element;
    std::memcpy(&element, &tensor.bytes[index * sizeof(Element)], sizeof(Element));
    const float value = convert(element);
    std::memcpy(&converted[index * sizeof(float)], &value, sizeof(float));
  }
  tensor.dtype = DType::kFloat32;
  tensor.bytes = std::move(converted);
}

}  // namespace

size_t ElementSize(DType dtype) {
  switch (dtype) {
    case DType::kFloat16:
      return 2;
    case DType::kInt32:
    case DType::kFloat32:
      return 4;
    case DType::kFloat64:
      return 8;
    case DType::kUnsupported:
      break;
  }
  throw std::runtime_error("a tensor has an unsupported element type");
}

size_t ElementCount(const Shape &shape) {
  size_t count = 1;
  for (size_t size : shape) {
    if (__builtin_mul_overflow(count, size, &count)) throw std::runtime_error("a tensor's shape is too large");
  }
  return count;
}

bool CopyToStrided(const Tensor &tensor, void *buffer, size_t size, const Shape &strides) {
  return ForEachRun(tensor, size, strides, [&](size_t dense, size_t strided, size_t length) {
    std::memcpy(static_cast<uint8_t *>(buffer) + strided, tensor.bytes.data() + dense, length);
  });
}

bool CopyFromStrided(const void *buffer, size_t size, const Shape &strides, Tensor &tensor) {
  return ForEachRun(tensor, size, strides, [&](size_t dense, size_t strided, size_t length) {
    std::memcpy(tensor.bytes.data() + dense, static_cast<const uint8_t *>(buffer) + strided, length);
  });
}

void NormalizeFloats(Tensor &tensor) {
  if (tensor.dtype == DType::kFloat16) ConvertToFloat32<uint16_t>(tensor, HalfToFloat);
  if (tensor.dtype == DType::kFloat64) ConvertToFloat32<double>(tensor, [](double x) { return static_cast<float>(x); });
}

}  // namespace kev
