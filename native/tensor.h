// Tensors as plain C++ values, which may cross threads freely.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace kev {

enum class DType { kInt32, kFloat16, kFloat32, kFloat64, kUnsupported };

using Shape = std::vector<size_t>;

// Dense and row-major.
struct Tensor {
  std::string name;
  DType dtype = DType::kUnsupported;
  Shape shape;
  std::vector<uint8_t> bytes;
};

using Tensors = std::vector<Tensor>;

size_t ElementSize(DType dtype);

// Throws if the product overflows.
size_t ElementCount(const Shape &shape);

// These copy between a tensor and a buffer of `size` bytes whose `strides`, in elements, may include padding.
// They return false, having copied nothing, if the strides do not fit the shape or reach beyond the buffer.
bool CopyToStrided(const Tensor &tensor, void *buffer, size_t size, const Shape &strides);
bool CopyFromStrided(const void *buffer, size_t size, const Shape &strides, Tensor &tensor);

// Converts float16 and float64 to float32, and leaves other types alone.
void NormalizeFloats(Tensor &tensor);

}  // namespace kev
